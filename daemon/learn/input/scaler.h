/* A gauge for each feature, laid out so that vector code can gather their blocks. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/input/gauge.h"
#include "daemon/learn/simd/simd.h"

struct scaler {
    bool centred, reluctant; /* as in each gauge */
    float farthest;
    struct grid planes;
    struct scaling scaling; /* points into `planes` */
    struct grid rests;      /* one row: the rarely touched state */
};

bool scaler_reserve(struct scaler *scaler, uint32_t slots);

/* To be called for each value of a row for which simd->observe was true. Returns whether the
 * slot's standardisation changed. */
bool scaler_review(struct scaler *scaler, uint32_t slot, double value, struct rescale *change);

/* How many values it has had. */
double scaler_count(const struct scaler *scaler, uint32_t slot);

static inline bool scaler_is_constant(const struct scaler *scaler, uint32_t slot)
{
    return scaler->scaling.bound[slot] == 0;
}

/* From the centre, in scales. */
static inline double scaler_distance(const struct scaler *scaler, uint32_t slot, double value)
{
    return fabs(value - scaler->scaling.centre[slot]) * scaler->scaling.inverse[slot];
}

void scaler_archive(struct scaler *scaler, uint32_t slots, struct archive *archive);
void scaler_free(struct scaler *scaler);
