/* Tells from the first labels whether a model should regress or classify. */
#pragma once

#include "client/learnctl/batch.h"

struct guess {
    const char *task;
    const char *reason; /* goes on from the target's name */
};

/* Fails where either answer would probably be wrong. */
bool task_guess(const struct batch *batch, struct guess *guess, struct error *error);
