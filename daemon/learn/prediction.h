/* What a model said of one row. It is kept as it is while a late label is awaited. */
#pragma once

#include <stdint.h>

struct prediction {
    double value;   /* for classification, the number of the likeliest class */
    uint32_t class; /* the answer, which a cutoff may sway; NO_NAME while no class is known */
    uint32_t classes;
    uint64_t steps; /* that the model had taken */

    /* These are there only if the sample asked for such details. */
    double low, high;
    double spread, shape; /* the expected size of the error, and the row's own factor in it */
    double strangeness;   /* see novelty.h */
    double novelty;

    /* How scores were turned into the above. Like the spread, these are of the label as learnt. */
    double centre, inverse, sharpness;
    double unanchored, to_previous; /* see anchor.h */
};
