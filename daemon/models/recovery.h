/* Rebuilds a model from its records: the latest sound checkpoint, then the journal after it. */
#pragma once

#include "daemon/models/ledger.h"

/* Applies a journal record's calls again. */
typedef bool replay_function(struct model *model, struct workspace *work, struct text journal,
                             struct error *error);

/* For one thread at a time. */
struct recovery {
    replay_function *replay;
    struct workspace *work;
};

/* What the database has for a model. */
struct stored {
    struct snapshots snapshots;
    int64_t next_serial, time;
    struct history history;
};

/* Reads all but the history. */
bool recovery_read_versions(struct database *database, const char *name, struct stored *stored,
                            struct error *error);

/* Reads all that leads to the model as it last stood. */
bool recovery_read(struct database *database, const char *name, struct stored *stored,
                   struct error *error);

/* If a record was damaged and could be done without, the ledger has a gap, so that the model is
 * saved afresh. */
struct model *recovery_rebuild(const struct recovery *recovery, const struct stored *stored,
                               struct ledger *ledger, struct error *error);

/* Of its records, which is about what the model takes in memory. */
size_t stored_size(const struct stored *stored);
void stored_free(struct stored *stored);
