#include "daemon/learn/input/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The bucket that holds `name`, or the empty one where it belongs. */
static uint32_t *bucket_for(const struct names *names, struct text name)
{
    uint32_t *buckets = names->ends + names->capacity;
    /* A seed that clients cannot know; it moves buckets but never a name's number. */
    uint64_t hash = XXH3_64bits_withSeed(name.bytes, name.size, (uintptr_t)buckets);
    for (uint64_t mask = 2 * (uint64_t)names->capacity - 1;; hash++) {
        uint32_t *bucket = &buckets[hash & mask];
        if (*bucket == 0 || text_equal(names_get(names, *bucket - 1), name))
            return bucket;
    }
}

uint32_t names_find(const struct names *names, struct text name)
{
    return names->count ? *bucket_for(names, name) - 1 : NO_NAME;
}

static bool grow(struct names *names, uint32_t count)
{
    uint32_t capacity = 8;
    while (capacity < count)
        capacity *= 2;
    uint32_t *ends = heap_zeroed(3 * (size_t)capacity * sizeof *ends);
    if (!ends)
        return false;
    if (names->count)
        memcpy(ends, names->ends, names->count * sizeof *ends);
    heap_free(names->ends);
    names->ends = ends;
    names->capacity = capacity;
    for (uint32_t number = 0; number < names->count; number++)
        *bucket_for(names, names_get(names, number)) = number + 1;
    return true;
}

/* A model's names mostly come all at once, so the first get no room to spare. */
static bool reserve_bytes(struct buffer *buffer, size_t bytes)
{
    if (buffer->bytes)
        return buffer_reserve(buffer, bytes);
    buffer->bytes = heap_new(bytes);
    buffer->capacity = buffer->bytes ? bytes : 0;
    return buffer->bytes;
}

bool names_reserve(struct names *names, uint32_t more, size_t bytes)
{
    /* One byte more, so that even an empty first name has somewhere to point. */
    return reserve_bytes(&names->bytes, bytes + 1) &&
           (names->count + more <= names->capacity || grow(names, names->count + more));
}

bool names_add(struct names *names, struct text name)
{
    if (!names_reserve(names, 1, name.size))
        return false;
    *bucket_for(names, name) = names->count + 1;
    buffer_append(&names->bytes, name.bytes, name.size);
    names->ends[names->count++] = (uint32_t)names->bytes.size;
    return true;
}

void names_archive(struct names *names, uint32_t most, bool (*well_formed)(struct text name),
                   struct archive *archive)
{
    uint32_t count = names->count;
    if (!archive_count(archive, &count, most))
        return;
    for (uint32_t number = 0; number < count && archive->state == ARCHIVE_SOUND; number++) {
        struct text name = number < names->count ? names_get(names, number) : text_of("");
        archive_text(archive, &name);
        if (archive_loading(archive) &&
            archive_expect(archive, well_formed(name) && names_find(names, name) == NO_NAME))
            archive_allocated(archive, names_add(names, name));
    }
}

void names_free(struct names *names)
{
    buffer_free(&names->bytes);
    heap_free(names->ends);
    *names = (struct names){0};
}
