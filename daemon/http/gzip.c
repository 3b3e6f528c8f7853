#include "daemon/http/gzip.h"

#include "daemon/http/translate.h"
#include "proto/limits.h"

#include <zlib.h>

enum { GZIP_ONLY = 16, STEP_BYTES = 64 << 10 };

static void *allocate(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return heap_new((size_t)count * size);
}

static void release(void *unused, void *block)
{
    (void)unused;
    heap_free(block);
}

static bool make_room(struct buffer *out, size_t most_memory, struct error *error)
{
    if (out->size > LIMIT_MESSAGE_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "a body may be %d MiB when it is expanded; send smaller batches",
                    LIMIT_MESSAGE_BYTES >> 20);
    if (out->size > TRANSLATE_SMALL_BYTES && heap_used() > most_memory)
        return FAIL(error, translate_shortage(out->size, most_memory),
                    "the expanded body does not fit under max_memory; send smaller batches, or "
                    "raise it");
    return buffer_reserve(out, STEP_BYTES) || FAIL_MEMORY(error);
}

/* Several streams may follow one another, as when files have been joined. */
static bool expand(z_stream *stream, struct buffer *out, size_t most_memory, struct error *error)
{
    int status = Z_OK;
    while (status == Z_OK) {
        if (!make_room(out, most_memory, error))
            return false;
        stream->next_out = (unsigned char *)out->bytes + out->size;
        stream->avail_out = STEP_BYTES;
        status = inflate(stream, Z_NO_FLUSH);
        out->size += STEP_BYTES - stream->avail_out;
        if (status == Z_STREAM_END && stream->avail_in > 0)
            status = inflateReset(stream);
    }
    if (status == Z_MEM_ERROR)
        return FAIL_MEMORY(error);
    return status == Z_STREAM_END || FAIL(error, ERROR_BAD_MESSAGE, "the body is not good gzip: %s",
                                          stream->msg ? stream->msg : "it ends too soon");
}

bool gzip_expand(struct buffer *body, size_t most_memory, struct error *error)
{
    struct buffer packed = *body;
    z_stream stream = {.next_in = (unsigned char *)packed.bytes,
                       .avail_in = (unsigned)packed.size,
                       .zalloc = allocate,
                       .zfree = release};
    if (inflateInit2(&stream, MAX_WBITS + GZIP_ONLY) != Z_OK)
        return FAIL_MEMORY(error);
    *body = (struct buffer){0};
    bool good = expand(&stream, body, most_memory, error);
    inflateEnd(&stream);
    buffer_free(&packed);
    return good;
}
