/* The models, by name. */
#pragma once

#include "daemon/learn/table.h"
#include "daemon/models/ledger.h"
#include "daemon/models/queue.h"

struct entry {
    struct model *model; /* NULL if what is stored cannot be read */
    struct queue queue;
    struct ledger ledger;
    struct entry *prev, *next; /* in the committer's list of those with changes */
    UT_hash_handle hh;
    char name[];
};

struct registry {
    struct entry *entries;
};

bool registry_check_name(struct text name, struct error *error);
struct entry *registry_find(const struct registry *registry, struct text name);

/* The entry owns `model` from here on. NULL if memory ran out, and then the model is freed. */
struct entry *registry_add(struct registry *registry, struct text name, struct model *model);

void registry_remove(struct registry *registry, struct entry *entry);
void registry_sort(struct registry *registry);
void registry_free(struct registry *registry);

static inline struct entry *registry_next(const struct entry *entry)
{
    return entry->hh.next;
}
