/* Growable bytes. A failed allocation sticks, so a writer checks once, when it is done. */
#pragma once

#include "proto/heap.h"
#include "proto/text.h"

struct buffer {
    char *bytes;
    size_t size, capacity;
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);
void buffer_drop_front(struct buffer *buffer, size_t size);

/* Appends all of `from`, without a copy if `to` is empty, and leaves `from` empty. */
void buffer_move(struct buffer *to, struct buffer *from);

static inline bool buffer_reserve(struct buffer *buffer, size_t extra)
{
    return buffer->capacity - buffer->size >= extra || buffer_grow(buffer, extra);
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0 && buffer_reserve(buffer, size)) {
        memcpy(buffer->bytes + buffer->size, bytes, size);
        buffer->size += size;
    }
}

/* Forgets what came after `size`, a failure included. */
static inline void buffer_truncate(struct buffer *buffer, size_t size)
{
    buffer->size = size;
    buffer->failed = false;
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->bytes, buffer->size};
}
