#include "proto/buffer.h"

enum { SMALLEST_CAPACITY = 128 };

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : SMALLEST_CAPACITY;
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
