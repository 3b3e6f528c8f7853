/* A squeezed record is one zstd frame: of a checkpoint, or of a journal with its numbers split off.
 */
#pragma once

#include "daemon/store/records.h"

/* Leaves it as it is if that does not pay, or memory is short. */
void squeeze(struct record *record);

/* Gives what an intact record holds. That may lie in `room`, which the caller frees. */
bool squeeze_open(const struct record *record, struct buffer *room, struct text *content,
                  struct error *error);

/* The size of that, which for a journal is only rough. */
size_t squeeze_full_size(const struct record *record);
