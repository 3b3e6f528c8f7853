#include "daemon/learn/records/repeats.h"

#include "proto/value.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A generation ends once it has the most, or has the fewest and is old enough. */
enum {
    FEWEST_MARKS = 1024,
    MOST_MARKS = 65536,
    GENERATION_MS = 600000,
    LONGEST_GAP_MS = 10000,
};

static uint64_t hash_of(const msgpack_object *value, uint64_t seed)
{
    struct text bytes = {(const char *)&value->via.u64, sizeof value->via.u64};
    if (value->type == MSGPACK_OBJECT_STR)
        bytes = value_text(value);
    else if (value->type == MSGPACK_OBJECT_EXT)
        bytes = (struct text){value->via.ext.ptr, value->via.ext.size};
    else if (value->type == MSGPACK_OBJECT_BOOLEAN)
        bytes = text_of(value->via.boolean ? "true" : "false");
    else if (!value_number(value, &(double){0}))
        bytes = text_of("");
    return XXH3_64bits_withSeed(bytes.bytes, bytes.size, seed + value->type);
}

uint64_t repeats_mark(struct text device, const msgpack_object_map *values, int64_t time)
{
    uint64_t sum = XXH3_64bits(device.bytes, device.size);
    for (uint32_t i = 0; i < values->size; i++)
        sum += hash_of(&values->ptr[i].val, hash_of(&values->ptr[i].key, 0));
    return XXH3_64bits_withSeed(&time, sizeof time, sum);
}

static struct text bytes_of(const uint64_t *mark)
{
    return (struct text){(const char *)mark, sizeof *mark};
}

bool repeats_have(const struct repeats *repeats, uint64_t mark)
{
    return names_find(&repeats->latest, bytes_of(&mark)) != NO_NAME ||
           names_find(&repeats->earlier, bytes_of(&mark)) != NO_NAME;
}

bool repeats_reserve(struct repeats *repeats)
{
    return names_reserve(&repeats->latest, 1, sizeof(uint64_t));
}

void repeats_add(struct repeats *repeats, uint64_t mark, int64_t arrival)
{
    int64_t gap = arrival - repeats->clock.arrival;
    names_add(&repeats->latest, bytes_of(&mark));
    repeats->clock.arrival = arrival;
    repeats->clock.age += gap < 0 || gap > LONGEST_GAP_MS ? LONGEST_GAP_MS : gap;
    if (repeats->latest.count < (repeats->clock.age < GENERATION_MS ? MOST_MARKS : FEWEST_MARKS))
        return;
    names_free(&repeats->earlier);
    repeats->earlier = repeats->latest;
    repeats->latest = (struct names){0};
    repeats->clock.age = 0;
}

/* As one block, since a torrent of records has many to save at each checkpoint. */
static void archive_generation(struct names *marks, struct archive *archive)
{
    struct text all = buffer_text(&marks->bytes);
    if (!archive_text(archive, &all) || !archive_loading(archive) ||
        !archive_expect(archive, all.size % sizeof(uint64_t) == 0 &&
                                     all.size <= MOST_MARKS * sizeof(uint64_t)))
        return;
    for (size_t at = 0; at < all.size && archive_loading(archive); at += sizeof(uint64_t)) {
        struct text mark = {all.bytes + at, sizeof(uint64_t)};
        if (archive_expect(archive, names_find(marks, mark) == NO_NAME))
            archive_allocated(archive, names_add(marks, mark));
    }
}

void repeats_archive(struct repeats *repeats, struct archive *archive)
{
    ARCHIVE(archive, repeats->clock);
    archive_below(archive, (double)repeats->clock.arrival, 0x1p60);
    archive_below(archive, (double)repeats->clock.age, 0x1p60);
    archive_generation(&repeats->earlier, archive);
    archive_generation(&repeats->latest, archive);
}

void repeats_free(struct repeats *repeats)
{
    names_free(&repeats->earlier);
    names_free(&repeats->latest);
}
