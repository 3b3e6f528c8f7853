/* Rebuilds a model from its records: the latest sound checkpoint, then the journal after it. */
#pragma once

#include "daemon/models/ledger.h"

/* Applies a journal record's calls again. */
typedef bool replay_function(struct model *model, struct workspace *work, struct text journal,
                             struct error *error);

/* For one thread at a time. */
struct recovery {
    struct database *database;
    replay_function *replay;
    struct workspace *work;
};

/* The model as it last stood, and its ledger. If a record was damaged and could be done without,
 * the ledger has a gap, so that the model is saved afresh. */
struct model *recovery_load(const struct recovery *recovery, const char *name,
                            struct ledger *ledger, struct error *error);

struct model *recovery_load_snapshot(const struct recovery *recovery, const char *name,
                                     const struct snapshot *snapshot, struct error *error);
