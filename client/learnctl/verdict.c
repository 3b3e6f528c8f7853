#include "client/learnctl/verdict.h"

#include <math.h>

/* Errors closer than this share are called equal. */
#define NEGLIGIBLE 0.02

enum verdict verdict_of(uint64_t seen, double error, double baseline)
{
    if (seen < VERDICT_FEWEST_SAMPLES || isnan(error) || isnan(baseline))
        return VERDICT_EARLY;
    if (error < baseline * (1 - NEGLIGIBLE))
        return VERDICT_BETTER;
    return error <= baseline * (1 + NEGLIGIBLE) ? VERDICT_LEVEL : VERDICT_WORSE;
}

const char *verdict_word(enum verdict verdict)
{
    static const char *const words[VERDICT_COUNT] = {
        [VERDICT_DAMAGED] = "damaged", [VERDICT_WORSE] = "worse", [VERDICT_LEVEL] = "level",
        [VERDICT_BETTER] = "better",   [VERDICT_EARLY] = "early", [VERDICT_TEMPLATE] = "template",
    };
    return words[verdict];
}
