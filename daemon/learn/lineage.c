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

/* The parts that a copy does not get, some of which can be large. */
struct belongings {
    struct pending pending;
    struct sources sources;
    struct repeats *repeats;
    struct challenge *challenge;
    struct buffer origin;
};

static struct belongings exchange(struct model *model, struct belongings given)
{
    struct belongings had = {model->pending, model->sources, model->repeats, model->challenge,
                             model->origin};
    model->pending = given.pending;
    model->sources = given.sources;
    model->repeats = given.repeats;
    model->challenge = given.challenge;
    model->origin = given.origin;
    return had;
}

struct model *lineage_copy(struct model *model, struct text origin, struct error *error)
{
    struct belongings own = exchange(
        model, (struct belongings){.origin = {.bytes = (char *)origin.bytes, .size = origin.size}});
    struct model *copy = checkpoint_copy(model, error);
    exchange(model, own);
    if (copy)
        forget_past(copy);
    return copy;
}
