/* When a late row is learnt. Labels that come sorted would teach whatever came last, so rows take
 * their turns in the order predicted.
 *
 * With a default label every row gets a label in the end, and the order is strict. Without one, a
 * row that is never labelled must not block the rest, so a held row waits only for a while. */
#pragma once

#include "daemon/learn/model.h"

#define NEVER_DUE INT64_MAX

static inline bool turns_are_strict(const struct model *model)
{
    return model->wiring->default_label.size > 0;
}

/* The first time at which a row's label is too late. */
static inline int64_t turns_expiry(const struct model *model, const struct pending_row *row)
{
    return row->predicted.time + (int64_t)(1000 * model->options.label_timeout) + 1;
}

/* Whether a row whose label has just come is to be held. */
bool turns_must_wait(const struct model *model, const struct pending_row *row);

/* The next row to be learnt, or dropped for its age, at that time. NULL if none is due. */
struct pending_row *turns_next(const struct model *model, int64_t time);

/* When time alone will bring something to learn, or NEVER_DUE. */
int64_t turns_due_time(const struct model *model);
