#include "daemon/store/squeeze.h"

#include "daemon/store/numbers.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { FEWEST_BYTES = 512, MOST_BYTES = 1 << 30 };

static bool compress(struct text plain, size_t most, struct buffer *frame)
{
    if (plain.size > MOST_BYTES || !buffer_reserve(frame, most))
        return false;
    size_t size = ZSTD_compress(frame->bytes, most, plain.bytes, plain.size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size))
        return false;
    frame->size = size;
    return true;
}

void squeeze(struct record *record)
{
    if (record->squeezed || record->data.size < FEWEST_BYTES)
        return;
    struct buffer split = {0}, frame = {0};
    const struct buffer *plain = record->kind == RECORD_JOURNAL ? &split : &record->data;
    if (record->kind == RECORD_JOURNAL)
        numbers_split(buffer_text(&record->data), &split);
    record->squeezed =
        !split.failed && compress(buffer_text(plain), record->data.size / 8 * 7, &frame);
    if (record->squeezed) {
        buffer_free(&record->data);
        buffer_move(&record->data, &frame);
    }
    buffer_free(&split);
    buffer_free(&frame);
}

/* 0 for a frame that we cannot have made. */
static size_t declared_size(const struct buffer *frame)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame->bytes, frame->size);
    return size <= MOST_BYTES ? (size_t)size : 0;
}

static bool fail_malformed(struct error *error)
{
    return FAIL(error, ERROR_DAMAGED_MODEL, "a compressed record is malformed");
}

static bool decompress(const struct buffer *frame, struct buffer *plain, struct error *error)
{
    size_t size = declared_size(frame);
    if (!buffer_reserve(plain, size))
        return FAIL_MEMORY(error);
    size_t result = ZSTD_decompress(plain->bytes, size, frame->bytes, frame->size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return FAIL_MEMORY(error);
    plain->size = size;
    return (size > 0 && result == size) || fail_malformed(error);
}

static bool expand_journal(const struct buffer *frame, struct buffer *journal, struct error *error)
{
    struct buffer split = {0};
    bool good = decompress(frame, &split, error) &&
                (numbers_merge(buffer_text(&split), journal) ||
                 (journal->failed ? FAIL_MEMORY(error) : fail_malformed(error)));
    buffer_free(&split);
    return good;
}

bool squeeze_open(const struct record *record, struct buffer *room, struct text *content,
                  struct error *error)
{
    bool good = !record->squeezed || (record->kind == RECORD_JOURNAL ? expand_journal : decompress)(
                                         &record->data, room, error);
    *content = buffer_text(record->squeezed ? room : &record->data);
    return good;
}

size_t squeeze_full_size(const struct record *record)
{
    return record->squeezed ? declared_size(&record->data) : record->data.size;
}
