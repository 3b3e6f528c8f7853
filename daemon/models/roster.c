#include "daemon/models/roster.h"

#include "proto/heap.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t hash_of(const struct roster *roster, struct text name)
{
    uint64_t hash = XXH3_64bits_withSeed(name.bytes, name.size, roster->seed);
    return hash + !hash;
}

static size_t wrap(const struct roster *roster, uint64_t index)
{
    return index & (roster->capacity - 1);
}

/* Walks from the hash's home to `wanted`, or to a free slot. */
static size_t seek(const struct roster *roster, uint64_t hash, uint64_t wanted)
{
    size_t at = wrap(roster, hash);
    while (roster->slots[at] && roster->slots[at] != wanted)
        at = wrap(roster, at + 1);
    return at;
}

static void place(struct roster *roster, uint64_t hash)
{
    roster->slots[seek(roster, hash, 0)] = hash;
}

static bool grow(struct roster *roster)
{
    struct roster grown = *roster;
    grown.capacity = roster->capacity ? 2 * roster->capacity : 64;
    grown.slots = heap_zeroed(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < roster->capacity; i++)
        if (roster->slots[i])
            place(&grown, roster->slots[i]);
    heap_free(roster->slots);
    *roster = grown;
    return true;
}

bool roster_has(const struct roster *roster, struct text name)
{
    uint64_t hash = hash_of(roster, name);
    return roster->count > 0 && roster->slots[seek(roster, hash, hash)];
}

bool roster_add(struct roster *roster, struct text name)
{
    if (4 * roster->count >= 3 * roster->capacity && !grow(roster))
        return false;
    place(roster, hash_of(roster, name));
    roster->count++;
    return true;
}

void roster_remove(struct roster *roster, struct text name)
{
    uint64_t hash = hash_of(roster, name);
    size_t at = seek(roster, hash, hash);
    roster->slots[at] = 0;
    roster->count--;
    /* The rest of the run may have to move up into the hole. */
    while ((hash = roster->slots[at = wrap(roster, at + 1)])) {
        roster->slots[at] = 0;
        place(roster, hash);
    }
}

void roster_free(struct roster *roster)
{
    heap_free(roster->slots);
    *roster = (struct roster){0};
}
