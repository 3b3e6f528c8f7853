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

/* What any name must be. `owner` is such as "a model". */
bool registry_check_text(struct text name, const char *owner, size_t most, struct error *error);

bool registry_check_name(struct text name, struct error *error);
struct entry *registry_find(const struct registry *registry, struct text name);

/* It has no model yet. NULL if memory ran out. */
struct entry *registry_add(struct registry *registry, struct text name);

void registry_remove(struct registry *registry, struct entry *entry);
void registry_sort(struct registry *registry);
void registry_free(struct registry *registry);

static inline struct entry *registry_next(const struct entry *entry)
{
    return entry->hh.next;
}
