/* The samples of a `learn` or `predict`, in whichever form they came, handed out in slices. */
#pragma once

#include "daemon/api/arguments.h"
#include "daemon/learn/model.h"

/* Replies list things side by side, so each list gathers in a buffer of its own. */
enum { BATCH_LISTS = 5 };

/* How long a batch may keep other clients waiting. */
enum { SLICE_NS = 250000 };

enum { CHALLENGED_SLICE_ROWS = 256 }; /* at most, for a model that has a challenger */

struct batch {
    uint32_t count, next, slice_rows;
    uint32_t columns; /* if packed */
    size_t row_bytes; /* if not, on average */
    uint64_t row_effort;
    uint32_t refused, unknown, duplicates;
    bool starved;       /* a row was refused for want of memory, which a replay would not repeat */
    bool whole_answers; /* a prediction is wanted with all its details */
    struct buffer lists[BATCH_LISTS];
};

/* Checks that the arguments fit together. The samples themselves are judged one by one. */
bool batch_open(struct batch *batch, const struct arguments *arguments, bool labelled,
                struct model *model, struct workspace *work, size_t request_bytes,
                struct error *error);

/* For one row that the arguments do not hold, which is that long as MessagePack. */
void batch_open_one(struct batch *batch, const struct model *model, size_t row_bytes);

/* About how many nanoseconds a model and its challenger take over a row, packed or not. */
uint64_t batch_row_effort(const struct model *model, uint32_t columns, size_t row_bytes);

/* Opening does this. It is worth doing again as the model grows. */
void batch_plan_slices(struct batch *batch, const struct model *model);

/* Where the slice that starts at `next` ends. */
uint32_t batch_slice_end(const struct batch *batch);

/* Fills in sample `next`. One `sample`, zeroed first, serves a whole slice. */
void batch_sample(const struct batch *batch, const struct arguments *arguments,
                  struct sample *sample);

/* Appends a list to `out`: as an array of `count` items, or as it is if `bare`. */
void batch_pack_list(const struct buffer *list, uint32_t count, bool bare, struct buffer *out);

void batch_release(struct batch *batch);
