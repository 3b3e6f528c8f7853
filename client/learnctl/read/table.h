/* CSV, TSV and their like: rows of cells, under a header or in numbered columns. */
#pragma once

#include "client/learnctl/read/source.h"

/* NULL on failure, whose line is left in the header of `base`. */
struct source *table_open(struct source *base, const struct invocation *given, struct error *error);
