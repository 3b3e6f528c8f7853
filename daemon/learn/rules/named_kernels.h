/* The kernels that have a formula, and their sums. */
#pragma once

#include "daemon/learn/options.h"
#include "daemon/learn/workspace.h"

/* Writes K(point, c) for each centre c. Uses work->kernel_terms as scratch. */
void named_kernel_row(const struct options *options, const struct panel *centres,
                      const float *point, float *values, struct workspace *work);
