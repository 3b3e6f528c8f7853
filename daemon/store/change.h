/* What one commit does to one model. */
#pragma once

#include "daemon/store/catalogue.h"
#include "daemon/store/records.h"

/* Its parts are applied in this order. An empty name stands for none. */
struct change {
    struct change *prev, *next;
    bool erases; /* all that was stored */
    struct snapshot snapshot;
    char forgotten[LIMIT_SNAPSHOT_NAME_BYTES + 1];
    int64_t kept_from, keep_from; /* the model itself no longer needs the records between these */
    size_t count;
    struct record records[3];
    struct summary summary; /* if it has a task */
    char model[];
};

struct change *change_new(const char *model, struct text memo);
void changes_free(struct change *changes);

/* Of their records. */
size_t changes_size(const struct change *changes);
void changes_squeeze(struct change *changes);

/* Applies a list of changes, all or none, and returns once they are on disk. Applying them again
 * does no harm, so a commit whose outcome is in doubt can be retried. */
bool changes_commit(struct database *database, const struct change *changes, struct error *error);
