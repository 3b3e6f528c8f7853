/* Rewrites a journal so that it compresses well.
 *
 * Calls differ in little but their numbers, and a reading of five digits fills all eight bytes of a
 * double. So the eight bytes after each MessagePack mark of a double or a large count are taken
 * out, and given as a step from the last number that came after the same text. Nothing is parsed,
 * so any bytes at all come back as they were.
 *
 * The form is the size of what is left, then that, then the numbers, all as varints. A count is its
 * step. A double is twice its step in units of its last decimal place; before that, 2 * places + 1
 * changes the places. Seven places means that its bits follow instead, as eight bytes. */
#pragma once

#include "proto/buffer.h"

void numbers_split(struct text journal, struct buffer *out);

/* False if it is malformed, or memory ran out. */
bool numbers_merge(struct text split, struct buffer *journal);
