#include "daemon/learn/turns.h"

#include "daemon/learn/records/station.h"

enum {
    PROMPT_LATENESS = 64, /* in predictions; among so few rows, order does little harm */
    SHORTEST_LULL_MS = 1000,
    LONGEST_LULL_MS = 3600 * 1000,
};

bool turns_must_wait(const struct model *model, const struct pending_row *row)
{
    const struct pending *pending = model->pending;
    bool prompt = pending->state.predictions - row->predicted.serial < PROMPT_LATENESS;
    return (row != pending->rows || station_is_paused(model->station)) &&
           (turns_are_strict(model) || !prompt);
}

/* When labels will have ceased for so long that the job which sent this one must be over. */
static int64_t end_of_lull(const struct pending *pending, const struct pending_row *row)
{
    double delay = (double)(row->hold.labelled.time - row->predicted.time);
    return pending->state.latest_label +
           (int64_t)clamp(delay / 8, SHORTEST_LULL_MS, LONGEST_LULL_MS);
}

/* A row waits for as many predictions again as it was late. One straggler, though, must not keep
 * all the others for that long. */
static bool has_waited_enough(const struct pending *pending, const struct pending_row *row)
{
    uint64_t waited = pending->state.predictions - row->hold.labelled.serial;
    return waited >= pending_lateness(row) ||
           waited / 2 >= pending->safe.lateness / pending->safe.order.count;
}

struct pending_row *turns_next(const struct model *model, int64_t time)
{
    const struct pending *pending = model->pending;
    struct pending_row *first = pending_first(pending);
    if (!first)
        return NULL;
    bool expired = !pending_is_held(first) && time >= turns_expiry(model, first);
    if (station_is_paused(model->station))
        return expired && !turns_are_strict(model) ? first : NULL;
    if (expired || pending_is_held(first))
        return first;
    struct pending_row *oldest = turns_are_strict(model) ? NULL : pending_top(&pending->safe);
    bool due =
        oldest && (time >= end_of_lull(pending, oldest) || has_waited_enough(pending, oldest) ||
                   pending_fullness(&pending->safe, model->options.max_pending) > 1);
    return due ? oldest : NULL;
}

int64_t turns_due_time(const struct model *model)
{
    const struct pending *pending = model->pending;
    const struct pending_row *first = pending_first(pending);
    if (!first || station_is_paused(model->station))
        return NEVER_DUE;
    if (pending_is_held(first))
        return 0;
    int64_t expiry = turns_expiry(model, first);
    if (turns_are_strict(model))
        return expiry;
    const struct pending_row *oldest = pending_top(&pending->safe);
    if (oldest && end_of_lull(pending, oldest) < expiry)
        return end_of_lull(pending, oldest);
    return pending_held(pending) > 0 ? expiry : NEVER_DUE;
}
