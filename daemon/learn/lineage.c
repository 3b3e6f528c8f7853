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
    struct pending *pending;
    struct sources sources;
    struct station *station;
    struct challenge *challenge;
    struct buffer origin;
};

static struct belongings exchange(struct model *model, struct belongings given)
{
    struct belongings had = {model->pending, model->sources, model->station, model->challenge,
                             model->origin};
    model->pending = given.pending;
    model->sources = given.sources;
    model->station = given.station;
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
    if (!copy)
        return NULL;
    forget_past(copy);
    struct wiring wiring = *model->wiring;
    wiring.stream = no_wiring.stream; /* or each device would get the records of them all */
    if (model->wiring->stream.size == 0 || model_rewire(copy, &wiring) || FAIL_MEMORY(error))
        return copy;
    model_free(copy);
    return NULL;
}
