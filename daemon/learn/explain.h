/* Which features a model's predictions rest on.
 *
 * A feature here is what the user named: a categorical one counts as a whole, under the slot of its
 * name. Results are added to an array of doubles that is indexed by that slot. */
#pragma once

#include "daemon/learn/model.h"

/* Importance is the root of the mean of what these steps add up. Each takes about as long as one
 * prediction for every feature of a row. */
uint32_t explain_importance_steps(const struct model *model);
void explain_importance_step(struct model *model, uint32_t step, double *squares,
                             struct workspace *work);

/* Turns those sums into each feature's part of the whole. */
void explain_importance_finish(const struct model *model, double *squares);

/* Follows model_predict. Splits the way from the prediction for an empty row, which is returned, to
 * this one among the row's features. For a class, that is the way of its probability. */
double explain_shares(const struct model *model, const struct row *row,
                      const struct prediction *prediction, double *shares, struct workspace *work);
