/* The geometry of the learnt kernel, exp(-sqrt(sum of m_i (z_i - c_i)^2)).
 *
 * Each log m_i follows the loss's gradient, which finds the bandwidth and mutes useless features.
 * Only a bounded number of features get a dimension: those that recur, first come, first served. */
#pragma once

#include "daemon/learn/dictionary.h"
#include "daemon/learn/scaler.h"
#include "daemon/learn/workspace.h"

enum { MOST_DIMENSIONS = 256 };

struct metric {
    struct grid seats;  /* one row, by slot */
    struct grid planes; /* by dimension */
    uint32_t dimensions;
    float breadth; /* the dimensions' total variance, roughly */
};

bool metric_reserve(struct metric *metric, uint32_t features);

/* The square root of each dimension's m. */
const float *metric_roots(const struct metric *metric);

/* From work->squashed to work->point. */
void metric_locate(const struct metric *metric, const struct row *row, struct workspace *work);

/* How many dimensions there may be after metric_seat on this row. */
uint32_t metric_room(const struct metric *metric, const struct row *row);

/* Gives dimensions to the row's features that have earned one, and extends work->point. */
void metric_seat(struct metric *metric, const struct row *row, struct workspace *work);

/* `pulls` is dloss/dK for each centre; the centres move too. Follows an evaluation. */
void metric_learn(struct metric *metric, struct dictionary *dictionary, float *pulls,
                  struct workspace *work);

void metric_rescale(struct metric *metric, struct dictionary *dictionary, uint32_t slot,
                    struct rescale change, struct workspace *work);
void metric_archive(struct metric *metric, uint32_t features, struct archive *archive);
void metric_free(struct metric *metric);
