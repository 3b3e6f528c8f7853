#include "daemon/learn/archive.h"

bool archive_expect(struct archive *archive, bool holds)
{
    if (!holds && archive->state == ARCHIVE_SOUND)
        archive->state = ARCHIVE_DAMAGED;
    return archive->state == ARCHIVE_SOUND;
}

bool archive_allocated(struct archive *archive, bool succeeded)
{
    if (!succeeded && archive->state == ARCHIVE_SOUND)
        archive->state = ARCHIVE_NO_MEMORY;
    return archive->state == ARCHIVE_SOUND;
}

bool archive_holds(struct archive *archive, uint64_t size)
{
    return archive_expect(archive, archive->out || size <= archive->in.size);
}

bool archive_below(struct archive *archive, double number, double end)
{
    return archive_expect(archive, archive->out || (number >= 0 && number < end));
}

/* Writes `span`, or points it at the next `span->size` bytes of the input. */
static bool transfer(struct archive *archive, struct text *span)
{
    if (archive->out) {
        buffer_append(archive->out, span->bytes, span->size);
        return archive_allocated(archive, !archive->out->failed);
    }
    if (!archive_holds(archive, span->size))
        return false;
    span->bytes = archive->in.bytes;
    archive->in.bytes += span->size;
    archive->in.size -= span->size;
    return true;
}

bool archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    struct text span = {bytes, size};
    if (!transfer(archive, &span))
        return false;
    if (!archive->out && size > 0)
        memcpy(bytes, span.bytes, size);
    return true;
}

bool archive_count(struct archive *archive, uint32_t *count, uint32_t most)
{
    uint32_t stored = *count;
    if (!ARCHIVE(archive, stored) || !archive_expect(archive, stored <= most))
        return false;
    *count = stored;
    return true;
}

bool archive_text(struct archive *archive, struct text *text)
{
    uint32_t size = (uint32_t)text->size;
    if (!ARCHIVE(archive, size))
        return false;
    text->size = size;
    return transfer(archive, text);
}
