/* A model as bytes: its options as a MessagePack map, then what model_archive writes. If it has a
 * challenger, the state of the challenge and the challenger follow. */
#pragma once

#include "daemon/learn/model.h"

/* Appends to `out`; false if memory ran out. */
bool checkpoint_save(struct model *model, struct buffer *out);

struct model *checkpoint_load(struct text bytes, struct error *error);

struct model *checkpoint_copy(struct model *model, struct error *error);

/* For a model within another. Without wiring it can hold no third, so no file can nest deeply. */
void checkpoint_archive_unwired(struct model **model, struct archive *archive);
