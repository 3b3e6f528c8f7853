/* Saves and loads state through the same code, so that the two cannot disagree.
 *
 * Numbers are little-endian, as in memory. Nothing that depends on the vector target, such as
 * padding, is stored. A failure sticks, and later calls do nothing.
 *
 * What is loaded may be anything, so whatever becomes a size, an index or a name is checked. Other
 * numbers are not: extreme rows can make them infinite or NaN in a sound model too, and the code
 * that uses them is safe with any value. Each check holds for all that a model can become. */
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

/* Whether that much input is left. Ask before allocating for what a count promises. */
bool archive_holds(struct archive *archive, uint64_t size);

/* Whether a loaded number is from 0 to below `end`, and so safe to convert to an integer. */
bool archive_below(struct archive *archive, double number, double end);

/* A loaded text points into the archive's input. */
bool archive_text(struct archive *archive, struct text *text);

/* For a number, or a struct of numbers without padding. */
#define ARCHIVE(archive, value) archive_bytes(archive, &(value), sizeof(value))
