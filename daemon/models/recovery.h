/* Rebuilds the stored models at start-up: the latest sound checkpoint, then the journal after it.
 * A model that cannot be rebuilt whole keeps its name and its records, and answers with an error.
 */
#pragma once

#include "daemon/models/committer.h"

/* Applies a journal record's calls again, and adds their cost to `effort`. */
typedef bool replay_function(void *context, struct entry *entry, struct text journal,
                             uint64_t *effort, struct error *error);

bool recovery_load(struct committer *committer, replay_function *replay, void *context,
                   struct error *error);
