/* Samples gathered for one request. */
#pragma once

#include "client/learnctl/read/samples.h"

enum { BATCH_ROWS = 1024, BATCH_BYTES = 1 << 20 };

struct batch {
    size_t count;
    struct buffer rows, labels;    /* packed, one after another */
    size_t starts[BATCH_ROWS + 1]; /* of each row, and of the next to come */
    struct place places[BATCH_ROWS];
};

void batch_add(struct batch *batch, const struct sample *sample);
bool batch_is_full(const struct batch *batch);
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

struct text batch_rows(const struct batch *batch, size_t first, size_t count);

/* Each packs one entry of a request's map. */
void batch_pack_rows(const struct batch *batch, size_t first, size_t count, struct buffer *out);
void batch_pack_labels(const struct batch *batch, struct buffer *out);
