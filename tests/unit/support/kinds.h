/* One of each kind of model, for properties that all must have. */
#pragma once

#include "tests/unit/support/stream.h"

enum arithmetic {
    IN_DOUBLES,
    IN_FLOATS,
    IN_ROUGH_FLOATS, /* with the processor's estimates of roots */
};

struct kind {
    const char *options; /* all but the task and the budget */
    enum arithmetic arithmetic;
    bool has_budget;
};

/* Calls `check` for each kind, task and layout, with a fresh raw stream of that width. */
void kinds_each(uint32_t width, void (*check)(const struct kind *kind, struct stream *stream));

struct pupil kind_pupil(const struct kind *kind, const struct stream *stream, uint32_t budget,
                        size_t target);
