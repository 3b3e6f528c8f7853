/* What a model said of one row. It is kept as it is while a late label is awaited. */
#pragma once

#include <stdint.h>

struct prediction {
    double value;   /* for regression */
    uint32_t class; /* for classification; NO_NAME while no class is known */
    uint32_t classes;

    /* These take extra work, and are there only if `detailed`. */
    double low, high;
    double spread, shape; /* the expected size of the error, and the row's own factor in it */
    double strangeness;   /* see novelty.h */
    double novelty;
    uint64_t detailed;

    /* How scores were turned into the above. */
    double centre, inverse, sharpness;
};
