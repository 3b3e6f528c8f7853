#include "daemon/learn/sources.h"

#include "daemon/learn/table.h"
#include "proto/limits.h"

struct source {
    UT_hash_handle hh;
    uint64_t highest;
    char name[];
};

static struct source *find(const struct sources *sources, struct text name)
{
    struct source *source;
    HASH_FIND(hh, sources->by_name, name.bytes, (unsigned)name.size, source);
    return source;
}

static void forget(struct sources *sources, struct source *source)
{
    HASH_DEL(sources->by_name, source); /* NOLINT(clang-analyzer-*): it cannot follow the links */
    heap_free(source);
}

uint64_t sources_next_seq(const struct sources *sources, struct text name)
{
    const struct source *source = find(sources, name);
    return source ? source->highest + 1 : 1;
}

/* A known source goes to the back as a new entry, so that a failure leaves the old one. */
uint64_t *sources_enter(struct sources *sources, struct text name)
{
    struct source *old = find(sources, name);
    if (old && !old->hh.next)
        return &old->highest;
    struct source *source = heap_new(sizeof *source + name.size);
    if (!source)
        return NULL;
    source->highest = old ? old->highest : 0;
    memcpy(source->name, name.bytes, name.size);
    HASH_ADD_KEYPTR(hh, sources->by_name, source->name, (unsigned)name.size, source);
    if (!source->hh.tbl) {
        heap_free(source);
        return NULL;
    }
    if (old || HASH_COUNT(sources->by_name) > LIMIT_SOURCES)
        forget(sources, old ? old : sources->by_name);
    return &source->highest;
}

bool sources_adopt(struct sources *sources, const struct sources *from)
{
    for (const struct source *source = from->by_name; source; source = source->hh.next) {
        uint64_t *highest = sources_enter(sources, (struct text){source->name, source->hh.keylen});
        if (!highest)
            return false;
        *highest = source->highest > *highest ? source->highest : *highest;
    }
    return true;
}

static void load_source(struct sources *sources, struct text name, uint64_t highest,
                        struct archive *archive)
{
    if (!archive_expect(archive,
                        name.size > 0 && name.size <= LIMIT_SOURCE_BYTES && highest <= INT64_MAX))
        return;
    uint64_t *place = sources_enter(sources, name);
    if (archive_allocated(archive, place))
        *place = highest;
}

void sources_archive(struct sources *sources, struct archive *archive)
{
    uint32_t count = HASH_COUNT(sources->by_name);
    const struct source *source = sources->by_name;
    for (archive_count(archive, &count, LIMIT_SOURCES); count > 0; count--) {
        struct text name = source ? (struct text){source->name, source->hh.keylen} : text_of("");
        uint64_t highest = source ? source->highest : 0;
        if (!archive_text(archive, &name) || !ARCHIVE(archive, highest))
            return;
        if (source)
            source = source->hh.next;
        else
            load_source(sources, name, highest, archive);
    }
}

void sources_free(struct sources *sources)
{
    TABLE_FREE(sources->by_name, heap_free);
}
