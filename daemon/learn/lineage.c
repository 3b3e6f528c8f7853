#include "daemon/learn/lineage.h"

#include "daemon/learn/challenge.h"
#include "daemon/learn/checkpoint.h"

static void forget_past(struct model *model)
{
    model->state.seen = model->state.drift.total = 0;
    model->encoder.overflow = 0;
    score_forget(&model->score);
    for (uint32_t lag = 0; lag < model->options.history; lag++)
        grid_doubles(&model->history, 0)[lag] = NAN;
}

struct model *lineage_copy(struct model *model, struct text origin, struct error *error)
{
    /* A shallow stand-in, without the parts that can be large and are not wanted. */
    struct model bare = *model;
    bare.pending = (struct pending){0};
    bare.sources = (struct sources){0};
    bare.challenge = NULL;
    bare.origin = (struct buffer){.bytes = (char *)origin.bytes, .size = origin.size};
    struct model *copy = checkpoint_copy(&bare, error);
    if (copy)
        forget_past(copy);
    return copy;
}
