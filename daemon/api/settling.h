/* Teaches a model the late rows whose turn has come; see learn/turns.h.
 *
 * Each slice has an entry of its own in the journal, with its time and its count of rows. So it
 * does not matter who sets it off: a call that has the model, or the settler. */
#pragma once

#include "daemon/api/call.h"

#define SETTLING_ENTRY "settle"

enum settling { SETTLED, SETTLING_GOES_ON, SETTLING_STARVED };

/* It uses only the call's entry, service and workspace, and adds to its effort. */
enum settling settling_slice(struct call *call);

bool settling_replay(struct model *model, int64_t time, uint64_t rows, struct workspace *work,
                     struct error *error);
