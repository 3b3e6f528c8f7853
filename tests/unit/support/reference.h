/* The textbook recurrences of docs/models.md, written plainly and in doubles. It shares no code
 * with the daemon, and reads its options from the same words as a pupil. */
#pragma once

#include "tests/unit/support/pupil.h"

enum { REFERENCE_WIDTH = 100, REFERENCE_CENTRES = 200 };

struct reference {
    char options[400];
    uint32_t steps, classes, width, centres;
    bool known[REFERENCE_WIDTH];
    double biases[MOST_CLASSES];
    double weights[MOST_CLASSES][REFERENCE_WIDTH];
    double duals[MOST_CLASSES][REFERENCE_WIDTH]; /* Bregman's v */
    double points[REFERENCE_CENTRES][REFERENCE_WIDTH];
    double coefficients[MOST_CLASSES][REFERENCE_CENTRES];
};

/* The caller frees it. Classes must first appear in the order of their numbers. */
struct reference *reference_new(const char *options);
void reference_learn(struct reference *reference, struct example example);

/* Asserts that the pupil predicts the same, and if it is linear, has the same weights. */
void reference_compare(const struct reference *reference, struct pupil pupil, struct example probe);
