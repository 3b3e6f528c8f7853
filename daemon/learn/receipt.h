/* What a model answered for a row, and what that rested on, as bytes to keep until it is learnt. */
#pragma once

#include "daemon/learn/model.h"

/* Follows a detailed model_predict. */
void receipt_write(const struct model *model, const struct sample *sample,
                   const struct prediction *prediction, const struct workspace *work,
                   struct buffer *out);

/* Gives the sample its history, and fills in `then` and the workspace's served_ arrays. False if
 * the prediction cannot be judged: there is none, or it was among classes that a restore has lost.
 */
bool receipt_read(const struct model *model, struct text receipt, struct sample *sample,
                  struct prediction *then, struct workspace *work);

/* Learns the sample, and gives the prediction that was judged: the receipt's, or else a fresh one.
 */
bool receipt_learn(struct model *model, struct text receipt, struct sample *sample,
                   struct prediction *judged, struct workspace *work, struct error *error);

/* Strikes out what rests on any but the first so many classes. */
void receipt_keep_classes(const struct model *model, char *receipt, uint32_t classes);

/* For one that was loaded. */
bool receipt_is_sound(const struct model *model, struct text receipt);
