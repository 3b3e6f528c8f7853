/* A row for each model, so that they can be listed without being loaded. */
#pragma once

#include "daemon/store/snapshots.h"

struct summary {
    const char *name, *task, *rule; /* the task is "" for a model that was found damaged */
    struct standing standing;
    struct text memo; /* see models/memo.h */
};

/* Names that start with both prefixes, hold `part`, and come after `after`. */
struct selection {
    struct text prefixes[2], part, after;
    bool worst_first; /* or else by name */
    uint64_t offset, limit;
};

#define EVERY_MODEL ((struct selection){.limit = INT64_MAX})

/* What it is given lasts until it returns. False means that memory ran out. */
typedef bool summary_visitor(void *context, const struct summary *summary);

bool catalogue_visit(struct database *database, const struct selection *selection,
                     summary_visitor *visit, void *context, struct error *error);

/* Regardless of `offset` and `limit`. */
bool catalogue_count(struct database *database, const struct selection *selection, uint64_t *count,
                     struct error *error);

/* Of the model's latest change. */
bool catalogue_time(struct database *database, const char *model, int64_t *time,
                    struct error *error);

/* These two are parts of a commit. */
bool catalogue_put(struct database *database, const struct summary *summary, struct error *error);
bool catalogue_remove(struct database *database, const char *model, struct error *error);
