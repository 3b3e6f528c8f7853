/* Has a model's rule learn one row that has been evaluated, and then rehearse past ones. */
#pragma once

#include "daemon/learn/model.h"

/* Takes all the memory that the row's lesson needs, and changes nothing else. The row's strangers
 * may be admitted in between, and with its label the model will have that many classes. */
bool lesson_reserve(struct model *model, const struct row *row, uint32_t classes);

/* `label` is the number, or the class's. `served` is what the rule's heads are judged by; `stale`
 * says that the model has changed since the evaluation. */
bool lesson_give(struct model *model, const struct sample *sample, double label,
                 const struct served *served, bool stale, struct workspace *work,
                 struct error *error);

/* Follows an evaluation. */
struct lesson lesson_for(const struct model *model, double label, double weight,
                         const struct workspace *work);

/* For a self-tuning model whose stream has changed: see the learner's `refresh`. */
void lesson_start_over(struct model *model, double keep);
