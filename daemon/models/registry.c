#include "daemon/models/registry.h"

bool registry_check_name(struct text name, struct error *error)
{
    if (name.size == 0 || name.size > LIMIT_MODEL_NAME_BYTES)
        return FAIL(error, name.size ? ERROR_LIMIT_EXCEEDED : ERROR_BAD_REQUEST,
                    "a model's name is 1 to %d bytes long", LIMIT_MODEL_NAME_BYTES);
    if (!text_is_printable(name))
        return FAIL(error, ERROR_BAD_REQUEST,
                    "the name %s must be UTF-8 without control characters", QUOTE(name));
    if (name.bytes[name.size - 1] == '*')
        return FAIL(error, ERROR_BAD_REQUEST, "the name %s ends in *, which is reserved",
                    QUOTE(name));
    return true;
}

struct entry *registry_find(const struct registry *registry, struct text name)
{
    struct entry *entry;
    HASH_FIND(hh, registry->entries, name.bytes, (unsigned)name.size, entry);
    return entry;
}

struct entry *registry_add(struct registry *registry, struct text name, struct model *model)
{
    struct entry *entry = heap_zeroed(sizeof *entry + name.size + 1);
    if (entry) {
        entry->model = model;
        memcpy(entry->name, name.bytes, name.size);
        HASH_ADD_KEYPTR(hh, registry->entries, entry->name, (unsigned)name.size, entry);
        if (entry->hh.tbl)
            return entry;
    }
    model_free(model);
    heap_free(entry);
    return NULL;
}

static void free_entry(struct entry *entry)
{
    ledger_free(&entry->ledger);
    model_free(entry->model);
    heap_free(entry);
}

void registry_remove(struct registry *registry, struct entry *entry)
{
    HASH_DEL(registry->entries, entry);
    queue_disband(&entry->queue);
    free_entry(entry);
}

static int by_name(const struct entry *a, const struct entry *b)
{
    return strcmp(a->name, b->name);
}

void registry_sort(struct registry *registry)
{
    HASH_SORT(registry->entries, by_name);
}

void registry_free(struct registry *registry)
{
    TABLE_FREE(registry->entries, free_entry);
}
