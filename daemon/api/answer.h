/* Writes what a model has just said of a row, with all its details. */
#pragma once

#include "daemon/learn/model.h"

/* A number, a label, or nil while no class is known. It needs no details. */
void answer_pack_value(const struct model *model, const struct prediction *prediction,
                       struct buffer *out);

/* The interval or the probabilities, and the key for them. */
const char *answer_uncertainty_key(const struct model *model);
void answer_pack_uncertainty(const struct model *model, const struct prediction *prediction,
                             const struct workspace *work, struct buffer *out);

void answer_pack_quantiles(const struct model *model, const struct workspace *work,
                           struct buffer *out);

/* All of these and the novelty, as that many entries of a map. */
size_t answer_fields(const struct model *model);
void answer_pack(const struct model *model, const struct prediction *prediction,
                 const struct workspace *work, struct buffer *out);

enum { ANSWER_DRIFT_FIELDS = 3 };
void answer_pack_drift(const struct drift_event *drift, struct buffer *out);
