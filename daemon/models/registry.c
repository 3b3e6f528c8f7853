#include "daemon/models/registry.h"

#include <utlist.h>

struct entry *entry_new(struct text name)
{
    struct entry *entry = heap_zeroed(sizeof *entry + name.size + 1);
    if (entry)
        memcpy(entry->name, name.bytes, name.size);
    return entry;
}

void entry_free(struct entry *entry)
{
    if (!entry)
        return;
    ledger_free(&entry->ledger);
    model_free(entry->model);
    heap_free(entry);
}

struct entry *registry_find(const struct registry *registry, struct text name)
{
    struct entry *entry;
    HASH_FIND(hh, registry->entries, name.bytes, (unsigned)name.size, entry);
    return entry;
}

void registry_touch(struct registry *registry, struct entry *entry)
{
    if (!entry->newer)
        return;
    DL_DELETE2(registry->oldest, entry, older, newer);
    DL_APPEND2(registry->oldest, entry, older, newer);
}

struct text registry_template_for(const struct registry *registry, struct text name,
                                  char room[LIMIT_MODEL_NAME_BYTES + 1])
{
    struct text template = {room, name.size <= LIMIT_MODEL_NAME_BYTES ? name.size + 1 : 0};
    memcpy(room, name.bytes, template.size - (template.size > 0));
    for (; template.size > 0; template.size--) {
        room[template.size - 1] = '*';
        if (roster_has(&registry->roster, template))
            break;
    }
    return template;
}

struct entry *registry_recall(struct registry *registry, struct text name)
{
    struct entry *entry = entry_new(name);
    if (!entry)
        return NULL;
    HASH_ADD_KEYPTR(hh, registry->entries, entry->name, (unsigned)name.size, entry);
    if (!entry->hh.tbl) {
        entry_free(entry);
        return NULL;
    }
    DL_APPEND2(registry->oldest, entry, older, newer);
    return entry;
}

bool registry_route(struct registry *registry, struct text name, const struct wiring *wiring)
{
    return routes_set(&registry->routes, name, wiring);
}

static void strike_off(struct registry *registry, struct text name)
{
    roster_remove(&registry->roster, name);
    registry_route(registry, name, &no_wiring);
}

struct entry *registry_add(struct registry *registry, struct text name, const struct wiring *wiring)
{
    if (!roster_add(&registry->roster, name))
        return NULL;
    struct entry *entry =
        registry_route(registry, name, wiring) ? registry_recall(registry, name) : NULL;
    if (!entry)
        strike_off(registry, name);
    return entry;
}

void registry_evict(struct registry *registry, struct entry *entry)
{
    HASH_DEL(registry->entries, entry);
    DL_DELETE2(registry->oldest, entry, older, newer);
    queue_disband(&entry->queue);
    entry_free(entry);
}

void registry_remove(struct registry *registry, struct entry *entry)
{
    strike_off(registry, text_of(entry->name));
    registry_evict(registry, entry);
}

void registry_free(struct registry *registry)
{
    TABLE_FREE(registry->entries, entry_free);
    roster_free(&registry->roster);
    alarms_free(&registry->alarms);
    routes_free(&registry->routes);
}
