/* Late labels: a row is predicted under an id, and learnt when it has its label and its turn. A
 * challenger learns it right after the model. */
#pragma once

#include "daemon/learn/turns.h"

/* Follows a detailed model_predict of a row that is not packed. It leaves the workspace to the
 * challenger, if there is one. */
bool late_keep(struct model *model, const msgpack_object *id, const struct sample *sample,
               const struct prediction *prediction, struct workspace *work, struct error *error);

/* The row that awaits a label under `id` at that time, or NULL with an error. Changes nothing. */
struct pending_row *late_find(const struct model *model, const msgpack_object *id, int64_t time,
                              struct error *error);

/* Learns or holds the row, with the label, weight and time in `sample`, and gives what was
 * predicted. Either way it counts as seen. A row whose label is refused goes on waiting. Where
 * the prediction cannot be judged, a fresh one takes its place. */
bool late_learn(struct model *model, struct pending_row *row, struct sample *sample,
                struct prediction *served, struct workspace *work, struct error *error);

/* Learns or drops the row that turns_next gave, and if it learns, gives what was predicted. False
 * if memory ran out, and then it stays. */
bool late_settle(struct model *model, struct pending_row *row, int64_t time,
                 struct prediction *served, struct workspace *work);

/* Moves the pending rows to another version of the model, in place of its own. They lose what rests
 * on classes that the two number differently. Safe rows are as good as learnt, so they stay with
 * their versions. */
void late_hand_over(struct model *from, struct model *to);

/* The same for a copy of its challenger, which gets them all. */
void late_promote(struct model *from, struct model *to);

/* Whether every pending row of a loaded model is one that it could have made. */
bool late_rows_are_sound(const struct model *model);

/* For a model that has come from storage with its own rows. If they have begun to expire, their
 * labels have gone to another model, and the default would teach that none ever comes. */
void late_forsake_stale_rows(struct model *model, int64_t time);
