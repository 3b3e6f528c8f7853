/* Which column is the target, and which are left out. */
#pragma once

#include "client/learnctl/read/columns.h"

/* By its exact name. A column without one is left out, as is all that is nested in an ignored one.
 */
enum role roles_of_name(const struct columns *columns, struct text name);

/* Once the first rows have named their columns: lets a name that no column has stand for one in
 * another letter case, and checks that the whole makes sense. */
bool roles_settle(struct columns *columns, const struct source *source, bool needs_target,
                  struct error *error);
