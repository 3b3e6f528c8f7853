/* The models, by name. All are on the roster; those in memory, or on their way, have an entry. */
#pragma once

#include "daemon/learn/table.h"
#include "daemon/models/alarms.h"
#include "daemon/models/ledger.h"
#include "daemon/models/queue.h"
#include "daemon/models/roster.h"
#include "daemon/models/routes.h"

struct entry {
    struct model *model; /* NULL until it is loaded, or if that failed */
    bool loading;
    bool needs_no_hint;      /* a record has had its target, or the log has said that one did not */
    enum error_code failure; /* of the load */
    struct queue queue;
    struct ledger ledger;
    uint64_t commit;             /* the latest that has a change of it */
    struct entry *prev, *next;   /* in the committer's list of those with changes */
    struct entry *older, *newer; /* by latest use */
    UT_hash_handle hh;
    char name[];
};

struct registry {
    struct roster roster;
    struct routes routes;
    struct alarms alarms;
    struct entry *entries, *oldest;
};

/* One that is in no registry. NULL if memory ran out. */
struct entry *entry_new(struct text name);
void entry_free(struct entry *entry);

struct entry *registry_find(const struct registry *registry, struct text name);

/* Notes that it is in use. */
void registry_touch(struct registry *registry, struct entry *entry);

/* The longest template that `name` falls under, written into `room`. Empty if there is none. */
struct text registry_template_for(const struct registry *registry, struct text name,
                                  char room[LIMIT_MODEL_NAME_BYTES + 1]);

/* An entry without a model: for a name on the roster, and for a new one. NULL if memory ran out. */
struct entry *registry_recall(struct registry *registry, struct text name);
struct entry *registry_add(struct registry *registry, struct text name,
                           const struct wiring *wiring);

/* Notes the wiring that a model is about to have. False if memory ran out. */
bool registry_route(struct registry *registry, struct text name, const struct wiring *wiring);

/* Both free the entry. The first leaves its name on the roster. */
void registry_evict(struct registry *registry, struct entry *entry);
void registry_remove(struct registry *registry, struct entry *entry);

void registry_free(struct registry *registry);
