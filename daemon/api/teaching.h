/* Teaches a model the samples of a call, and keeps what the reply needs in the batch's lists. */
#pragma once

#include "daemon/api/call.h"

enum { REFUSALS, PREDICTIONS, NOVELTIES, SURPRISES };

/* Teaches the next slice. `pending` is the row of a `label` call. It is false if memory ran out
 * for a numbered row, where the batch must stop. */
bool teaching_slice(struct call *call, struct pending_row *pending);

/* Holds the place of a row that was not learnt, in the arrays that were asked for. */
void teaching_leave_gap(struct call *call);
