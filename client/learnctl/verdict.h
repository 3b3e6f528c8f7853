/* Whether a model beats the baselines. `status`, `list` and `top` all judge by this. */
#pragma once

#include <stdint.h>

/* Worst first. The first and the last are for a caller who knows more than the scores. */
enum verdict {
    VERDICT_DAMAGED,
    VERDICT_WORSE,
    VERDICT_LEVEL,
    VERDICT_BETTER,
    VERDICT_EARLY,
    VERDICT_TEMPLATE,
    VERDICT_COUNT,
};

/* The daemon too ranks a model only from this many samples on. */
enum { VERDICT_FEWEST_SAMPLES = 100 };

/* From the recent errors of the model and of the better baseline, which are NaN if it has none. */
enum verdict verdict_of(uint64_t seen, double error, double baseline);

const char *verdict_word(enum verdict verdict);
