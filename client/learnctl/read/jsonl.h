/* JSON Lines: an object a line. What is nested is named by its path, as in motor.temps.0 */
#pragma once

#include "client/learnctl/read/source.h"

struct source *jsonl_open(const struct source *base);
