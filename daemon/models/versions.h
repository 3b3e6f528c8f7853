/* Which snapshots a model has. There are three kinds, each bounded:
 *
 * auto-N  how it stood before a change, one for each interval or sitting. They thin out with age.
 * undo-N  what a restore or an import replaced.
 * others  named by a user, and kept until forgotten. */
#pragma once

#include "daemon/models/ledger.h"

/* Takes up the numbering of a model that has been loaded. */
void versions_resume(struct ledger *ledger, const struct snapshots *stored);

/* If it is time, has `change` keep `before`, the place that it leads on from. */
void versions_keep_if_due(struct ledger *ledger, struct snapshot before, int64_t interval_ms,
                          struct change *change);

/* Names change->snapshot as the next undo. */
void versions_name_undo(const struct snapshots *stored, struct change *change);

/* Whether a user may add a snapshot of that name. */
bool versions_check_new(const struct snapshots *stored, struct text name, struct error *error);

/* An undo is automatic too. */
bool versions_is_automatic(const char *name);
bool versions_is_undo(const char *name);
