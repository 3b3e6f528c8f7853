#include "proto/frame.h"

/* What a value's first byte announces. */
struct format {
    uint8_t header;       /* bytes, with any payload of fixed size; 0 if the byte is unused */
    uint8_t length_bytes; /* of the big-endian length that follows the first byte */
    uint8_t values_each;  /* 1 for an array, 2 for a map; 0 where the length counts bytes */
    uint8_t length;       /* where the first byte holds it */
};

static struct format format_of(uint8_t first)
{
    static const struct format long_formats[] = {
        {1, 0, 0, 0}, {0, 0, 0, 0},  {1, 0, 0, 0},  {1, 0, 0, 0}, /* nil, unused, booleans */
        {2, 1, 0, 0}, {3, 2, 0, 0},  {5, 4, 0, 0},                /* bin */
        {3, 1, 0, 0}, {4, 2, 0, 0},  {6, 4, 0, 0},                /* ext */
        {5, 0, 0, 0}, {9, 0, 0, 0},                               /* float */
        {2, 0, 0, 0}, {3, 0, 0, 0},  {5, 0, 0, 0},  {9, 0, 0, 0}, /* uint */
        {2, 0, 0, 0}, {3, 0, 0, 0},  {5, 0, 0, 0},  {9, 0, 0, 0}, /* int */
        {3, 0, 0, 0}, {4, 0, 0, 0},                               /* fixext 1, 2 */
        {6, 0, 0, 0}, {10, 0, 0, 0}, {18, 0, 0, 0},               /* fixext 4, 8, 16 */
        {2, 1, 0, 0}, {3, 2, 0, 0},  {5, 4, 0, 0},                /* str */
        {3, 2, 1, 0}, {5, 4, 1, 0},  {3, 2, 2, 0},  {5, 4, 2, 0}, /* array, map */
    };
    if (first < 0x80 || first >= 0xe0)
        return (struct format){1, 0, 0, 0};
    if (first < 0xa0)
        return (struct format){1, 0, first < 0x90 ? 2 : 1, first & 0x0f};
    if (first < 0xc0)
        return (struct format){1, 0, 0, first & 0x1f};
    return long_formats[first - 0xc0];
}

static bool open_container(struct frame *frame, uint64_t values, struct frame_limits limits,
                           struct error *error)
{
    if (frame->depth == LIMIT_NESTING)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "a message may nest %d deep", LIMIT_NESTING);
    if (values > limits.values - frame->values)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "a message may hold %zu values; send smaller batches, or packed ones",
                    limits.values);
    frame->values += values;
    frame->unread[++frame->depth] = values;
    return true;
}

/* Short names with doubles are most of what comes, and need no table. It stops short of the end of
 * the input, and of the container. */
static size_t skip_named_doubles(const uint8_t *bytes, size_t at, size_t size, uint64_t *unread)
{
    enum { FIXSTR = 0xa0, LONGEST_FIXSTR = 0x1f, DOUBLE = 0xcb, DOUBLE_BYTES = 9 };
    while (*unread > 2 && at + 1 + LONGEST_FIXSTR + DOUBLE_BYTES < size) {
        size_t length = bytes[at] ^ (size_t)FIXSTR;
        if (length > LONGEST_FIXSTR || bytes[at + 1 + length] != DOUBLE)
            break;
        at += 1 + length + DOUBLE_BYTES;
        *unread -= 2;
    }
    return at;
}

/* Walks every value whose header has arrived. */
static bool walk(struct frame *frame, struct text input, struct frame_limits limits,
                 struct error *error)
{
    const uint8_t *bytes = (const uint8_t *)input.bytes;
    size_t at = frame->size;
    uint64_t unread = frame->unread[frame->depth];
    while (unread > 0 && at < input.size) {
        at = skip_named_doubles(bytes, at, input.size, &unread);
        struct format format = format_of(bytes[at]);
        if (format.header == 0)
            return FAIL(error, ERROR_BAD_MESSAGE, "byte 0xc1 is not MessagePack");
        if (at + format.length_bytes >= input.size)
            break;
        uint64_t length = format.length;
        for (size_t i = 1; i <= format.length_bytes; i++)
            length = length << 8 | bytes[at + i];
        at += format.header;
        unread--;
        if (format.values_each == 0) {
            at += length;
        } else {
            frame->unread[frame->depth] = unread;
            unread = length * format.values_each;
            if (!open_container(frame, unread, limits, error))
                return false;
        }
        while (unread == 0 && frame->depth > 0)
            unread = frame->unread[--frame->depth];
    }
    frame->size = at;
    frame->unread[frame->depth] = unread;
    return at <= limits.bytes ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "a message may be %zu MiB; send smaller batches",
                limits.bytes >> 20);
}

enum frame_state frame_scan(struct frame *frame, struct text input, struct frame_limits limits,
                            struct error *error)
{
    if (frame->size == 0)
        frame->unread[0] = 1;
    if (!walk(frame, input, limits, error))
        return FRAME_BROKEN;
    bool whole = frame->unread[frame->depth] == 0 && frame->size <= input.size;
    return whole ? FRAME_WHOLE : FRAME_PARTIAL;
}

bool frame_decode(struct text *input, msgpack_zone *zone, msgpack_object *value,
                  struct error *error)
{
    size_t used = 0;
    msgpack_zone_clear(zone);
    msgpack_unpack_return result = msgpack_unpack(input->bytes, input->size, &used, zone, value);
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        return FAIL_MEMORY(error);
    if (result != MSGPACK_UNPACK_SUCCESS && result != MSGPACK_UNPACK_EXTRA_BYTES)
        return FAIL(error, ERROR_BAD_MESSAGE, "the bytes are not MessagePack");
    input->bytes += used;
    input->size -= used;
    return true;
}
