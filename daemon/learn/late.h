/* Late labels: a row is predicted under an id, and learnt when its label comes. */
#pragma once

#include "daemon/learn/model.h"

/* Follows a detailed model_predict of a row that is not packed. */
bool late_keep(struct model *model, const msgpack_object *id, const struct sample *sample,
               const struct prediction *prediction, const struct workspace *work,
               struct error *error);

/* The row that awaits a label under `id` at that time, or NULL with an error. Changes nothing. */
struct pending_row *late_find(const struct model *model, const msgpack_object *id, int64_t time,
                              struct error *error);

/* Learns the row with the label, weight and time in `sample`, and gives what was predicted. A row
 * whose label is refused goes on waiting. A prediction among classes that the model has lost in a
 * restore cannot be judged, so a fresh one takes its place. */
bool late_learn(struct model *model, struct pending_row *row, struct sample *sample,
                struct prediction *served, struct workspace *work, struct error *error);

/* Moves the pending rows to a model with the same options, in place of its own. They lose what
 * rests on classes that the two number differently. */
void late_hand_over(struct model *from, struct model *to);

/* Whether every pending row of a loaded model is one that late_keep could have made. */
bool late_rows_are_sound(const struct model *model);

/* Rows kept before this time have expired by `time`. */
static inline int64_t late_horizon(const struct model *model, int64_t time)
{
    return time - (int64_t)(1000 * model->options.label_timeout);
}
