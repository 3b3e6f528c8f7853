/* Named places in a model's history. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/store/standing.h"
#include "proto/limits.h"
#include "proto/text.h"

struct snapshot {
    char name[LIMIT_SNAPSHOT_NAME_BYTES + 1];
    int64_t first, last; /* the serials that it keeps */
    struct standing standing;
};

/* One model's, oldest first. */
struct snapshots {
    struct snapshot *each;
    size_t count;
};

/* Replaces those read before. */
bool snapshots_read(struct database *database, const char *model, struct snapshots *snapshots,
                    struct error *error);
const struct snapshot *snapshots_find(const struct snapshots *snapshots, struct text name);
void snapshots_free(struct snapshots *snapshots);

/* The rest are parts of a commit. */
bool snapshots_add(struct database *database, const char *model, const struct snapshot *snapshot,
                   struct error *error);

/* Also deletes the records before `end` that only this snapshot needed. */
bool snapshots_forget(struct database *database, const char *model, const char *name, int64_t end,
                      struct error *error);

/* Leaves the records. */
bool snapshots_forget_all(struct database *database, const char *model, struct error *error);
