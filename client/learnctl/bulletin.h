/* One of the daemon's events, as a line for people. */
#pragma once

#include "client/learnd.h"

void bulletin_print(const struct learnd_event *event);
