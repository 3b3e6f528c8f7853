#include "daemon/models/registry.h"

bool registry_check_text(struct text name, const char *owner, size_t most, struct error *error)
{
    if (name.size == 0 || name.size > most)
        return FAIL(error, name.size ? ERROR_LIMIT_EXCEEDED : ERROR_BAD_REQUEST,
                    "%s's name is 1 to %zu bytes long", owner, most);
    return text_is_printable(name) ||
           FAIL(error, ERROR_BAD_REQUEST, "the name %s must be UTF-8 without control characters",
                QUOTE(name));
}

bool registry_check_name(struct text name, struct error *error)
{
    if (!registry_check_text(name, "a model", LIMIT_MODEL_NAME_BYTES, error))
        return false;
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

struct entry *registry_add(struct registry *registry, struct text name)
{
    struct entry *entry = heap_zeroed(sizeof *entry + name.size + 1);
    if (entry) {
        memcpy(entry->name, name.bytes, name.size);
        HASH_ADD_KEYPTR(hh, registry->entries, entry->name, (unsigned)name.size, entry);
        if (entry->hh.tbl)
            return entry;
    }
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
