/* How one model has fared while it was followed: its errors from stretch to stretch, and its latest
 * predictions. It only reads what the model has worked out anyway, and is never stored. */
#pragma once

#include "daemon/learn/model.h"

enum { TRACE_STRETCHES = 96, TRACE_OUTCOMES = 120 };

struct stretch {
    uint64_t seen; /* at its end, as is the time */
    int64_t time;
    double count, errors[CONTESTANTS]; /* sums of squared errors, or of mistakes */
};

/* For a classifier, `predicted` and `label` are the numbers of classes. */
struct outcome {
    uint64_t seen;
    double predicted, label, low, high;
};

struct trace {
    uint64_t start; /* samples seen before the first stretch */

    /* The model as it was left: enough to tell it from any other. */
    struct {
        uint64_t seen;
        int64_t time;
        double errors[2];
    } left;

    /* Its score when the stretches last caught up, and the sample at which they next must. */
    double scored;
    struct tally window;
    uint64_t due;

    uint32_t closed; /* how many stretches are full; the next is being filled */
    uint64_t width;  /* of a full one. When all are full, pairs merge and this doubles */
    uint64_t outcomes_noted;
    struct stretch stretches[TRACE_STRETCHES];
    struct outcome outcomes[TRACE_OUTCOMES]; /* a ring */
};

void trace_start(struct trace *trace, const struct model *model);

/* Whether the model is just as the trace left it. One that was restored, replaced, or dropped and
 * made again is not, so nothing that does those need know of traces. */
bool trace_follows(const struct trace *trace, const struct model *model);

/* For a sample that has just been learnt and scored, and whose prediction has its details. */
void trace_note(struct trace *trace, const struct model *model, const struct prediction *before,
                int64_t time);

/* Ends a run of learning. */
void trace_leave(struct trace *trace, const struct model *model, int64_t time);

/* Brings the stretches up to where the model was left, so that they can be read. */
void trace_catch_up(struct trace *trace, const struct model *model);
