/* A look at the rows that have been gathered, before any is taken, to learn how each column is
 * written. A number or a date counts for every notation that can read it, so 1,5 and 31/01/2024
 * tell how to read 1,234 and 01/02/2024: in their own column, and in those that tell nothing. */
#pragma once

#include "client/learnctl/read/samples.h"

/* Counts the columns' cells, and settles their roles and notations. */
bool preview_run(struct samples *samples, struct error *error);
