/* Saves and loads state through the same code, so that the two cannot disagree.
 *
 * Numbers are little-endian, as in memory. Nothing that depends on the vector target, such as
 * padding, is stored. A failure sticks, and later calls do nothing. */
#pragma once

#include "proto/buffer.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored state is little-endian");

struct archive {
    struct buffer *out; /* NULL when loading */
    struct text in;
    enum { ARCHIVE_SOUND, ARCHIVE_DAMAGED, ARCHIVE_NO_MEMORY } state;
};

static inline bool archive_loading(const struct archive *archive)
{
    return !archive->out && archive->state == ARCHIVE_SOUND;
}

/* Each returns whether the archive is still sound. */
bool archive_expect(struct archive *archive, bool holds);
bool archive_allocated(struct archive *archive, bool succeeded);
bool archive_bytes(struct archive *archive, void *bytes, size_t size);
bool archive_count(struct archive *archive, uint32_t *count, uint32_t most);

/* A loaded text points into the archive's input. */
bool archive_text(struct archive *archive, struct text *text);

/* For a number, or a struct of numbers without padding. */
#define ARCHIVE(archive, value) archive_bytes(archive, &(value), sizeof(value))
