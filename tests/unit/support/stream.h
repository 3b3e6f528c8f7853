/* Seeded streams of awkward samples, for tests that compare two ways to the same numbers. Values
 * go missing, and classes appear one after another. Unless `raw`, a row's norm is about 1. */
#pragma once

#include "tests/unit/support/chance.h"
#include "tests/unit/support/pupil.h"

enum { WIDEST_STREAM = 300 };

#define RAW_LABEL_OFFSET 1000.0
#define RAW_LABEL_UNIT 50.0

enum layout {
    LAYOUT_DENSE,
    LAYOUT_PACKED,
    LAYOUT_SHUFFLED, /* some of the features, in any order; more of them appear over time */
    LAYOUTS,
};

struct stream {
    struct chance chance;
    uint32_t width;
    uint32_t classes; /* 0 for regression */
    enum layout layout;
    bool weighted; /* from 0.25 to 2, and now and then 0 */
    bool raw;      /* with units, offsets, glitches, and in shuffled rows a category */

    uint32_t drawn, classes_drawn;
    uint32_t features[WIDEST_STREAM];
    double values[WIDEST_STREAM];
};

/* The example points into the stream, and is good until the next. */
struct example stream_next(struct stream *stream);

/* The option `task` that suits the stream. */
const char *stream_task(const struct stream *stream);
