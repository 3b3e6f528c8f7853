/* Running standardisation that outliers cannot spoil.
 *
 * Values are gathered in blocks, by vector code. The centre and scale in force change only when
 * the running ones have moved noticeably, and the learner is told of each change, so that it can
 * keep the function it has learnt. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/numeric.h"
#include "daemon/learn/simd/simd.h"

/* For the same raw value, z after = gain * z before + shift. */
struct rescale {
    double gain, shift;
    bool narrowed; /* the earlier scale was far too wide, because of a glitch */
};

enum scaler_kind {
    SCALER_CENTRED,
    SCALER_CENTRED_BUT_FLAGS, /* a feature that has only ever been 1 stays 1 */
    SCALER_UNCENTRED,         /* zero stays zero, and does not count */
};

struct scaler {
    enum scaler_kind kind;
    struct grid planes;
    struct scaling scaling; /* points into `planes` */
    struct grid histories;  /* one row of the rarely touched state */
};

bool scaler_reserve(struct scaler *scaler, uint32_t slots);

/* To be called for each value of a row for which simd->observe was true. Returns whether the
 * slot's standardisation changed. */
bool scaler_review(struct scaler *scaler, uint32_t slot, double value, struct rescale *change);

/* For a scaler of one slot: simd->observe, without the cost of filling a vector. */
static inline bool scaler_observe(struct scaler *scaler, double value)
{
    const struct scaling *scaling = &scaler->scaling;
    if (value == scaling->absent)
        return false;
    double deviation = value - *scaling->mean;
    double bounded = clamp(deviation, -*scaling->bound, *scaling->bound);
    *scaling->sum += bounded;
    *scaling->squares += square(bounded);
    return --*scaling->left <= 0 || bounded != deviation;
}

void scaler_archive(struct scaler *scaler, uint32_t slots, struct archive *archive);
void scaler_free(struct scaler *scaler);
