#include "daemon/learn/pending.h"

#include "proto/limits.h"

struct text pending_part(const struct pending_row *row, enum pending_part part)
{
    const char *bytes = row->bytes;
    for (enum pending_part before = 0; before < part; before++)
        bytes += row->sizes[before];
    return (struct text){bytes, row->sizes[part]};
}

static size_t size_of(const struct pending_row *row)
{
    struct text last = pending_part(row, PENDING_PARTS - 1);
    return (size_t)(last.bytes + last.size - (const char *)row);
}

struct pending_row *pending_find(const struct pending *pending, struct text id)
{
    struct pending_row *row;
    HASH_FIND(hh, pending->rows, id.bytes, (unsigned)id.size, row);
    return row;
}

void pending_remove(struct pending *pending, struct pending_row *row)
{
    HASH_DEL(pending->rows, row); /* NOLINT(clang-analyzer-*): it cannot follow uthash's links */
    pending->bytes -= size_of(row);
    heap_free(row);
}

static struct pending_row *new_row(const struct text parts[PENDING_PARTS], int64_t time)
{
    size_t size = 0;
    for (int part = 0; part < PENDING_PARTS; part++)
        size += parts[part].size;
    struct pending_row *row = heap_new(sizeof *row + size);
    if (!row)
        return NULL;
    row->time = time;
    char *next = row->bytes;
    for (int part = 0; part < PENDING_PARTS; part++) {
        row->sizes[part] = (uint32_t)parts[part].size;
        next = mempcpy(next, parts[part].bytes, parts[part].size);
    }
    return row;
}

bool pending_add(struct pending *pending, const struct text parts[PENDING_PARTS], int64_t time,
                 uint32_t most)
{
    struct pending_row *row = new_row(parts, time), *old = pending_find(pending, parts[PENDING_ID]);
    if (!row)
        return false;
    HASH_ADD_KEYPTR(hh, pending->rows, row->bytes, row->sizes[PENDING_ID], row);
    if (!row->hh.tbl) {
        heap_free(row);
        return false;
    }
    pending->bytes += size_of(row);
    if (old)
        pending_remove(pending, old);
    while (pending->rows != row &&
           (HASH_COUNT(pending->rows) > most || pending->bytes > LIMIT_PENDING_BYTES)) {
        pending_remove(pending, pending->rows);
        pending->evicted++;
    }
    return true;
}

uint32_t pending_overdue(const struct pending *pending, int64_t time)
{
    uint32_t count = 0;
    for (const struct pending_row *row = pending->rows; row && row->time < time; row = row->hh.next)
        count++;
    return count;
}

void pending_expire(struct pending *pending, int64_t time)
{
    for (struct pending_row *row = pending->rows, *next; row && row->time < time; row = next) {
        next = row->hh.next;
        pending_remove(pending, row);
        pending->expired++;
    }
}

void pending_archive(struct pending *pending, uint32_t most, struct archive *archive)
{
    uint32_t count = HASH_COUNT(pending->rows);
    const struct pending_row *row = pending->rows;
    ARCHIVE(archive, pending->expired);
    ARCHIVE(archive, pending->evicted);
    for (archive_count(archive, &count, most); count > 0 && archive->state == ARCHIVE_SOUND;
         count--) {
        struct text parts[PENDING_PARTS] = {0};
        int64_t time = row ? row->time : 0;
        ARCHIVE(archive, time);
        for (enum pending_part part = 0; part < PENDING_PARTS; part++) {
            parts[part] = row ? pending_part(row, part) : parts[part];
            archive_text(archive, &parts[part]);
        }
        if (archive_loading(archive) &&
            archive_expect(archive, !pending_find(pending, parts[PENDING_ID])))
            archive_allocated(archive, pending_add(pending, parts, time, most));
        row = row ? row->hh.next : NULL;
    }
}

void pending_free(struct pending *pending)
{
    TABLE_FREE(pending->rows, heap_free);
}
