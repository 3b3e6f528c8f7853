#include "proto/buffer.h"

enum { SMALLEST_CAPACITY = 128, LARGE_CAPACITY = 4 << 20 };

/* Spare room counts against the limit on memory, and a large block grows without being copied. */
static size_t next_capacity(size_t capacity)
{
    if (capacity >= LARGE_CAPACITY)
        return capacity + capacity / 8;
    return capacity ? 2 * capacity : SMALLEST_CAPACITY;
}

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t capacity = next_capacity(buffer->capacity);
    if (capacity < buffer->size + extra)
        capacity = buffer->size + extra;
    char *bytes = heap_resize(buffer->bytes, capacity);
    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_free(struct buffer *buffer)
{
    heap_free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

void buffer_move(struct buffer *to, struct buffer *from)
{
    bool failed = to->failed || from->failed;
    if (to->size == 0) {
        struct buffer spare = *to;
        *to = *from;
        *from = spare;
    } else {
        buffer_append(to, from->bytes, from->size);
    }
    to->failed |= failed;
    buffer_free(from);
}
