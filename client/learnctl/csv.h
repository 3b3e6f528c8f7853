/* Comma-separated UTF-8 under a header. */
#pragma once

#include "client/learnctl/source.h"

/* Waits for the header. NULL on failure. */
struct source *csv_source_open(const char *path, struct error *error);
