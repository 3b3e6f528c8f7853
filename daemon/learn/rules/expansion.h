/* Functions of the form sum of a_j K(c_j, .), on one bounded set of centres.
 *
 * There is a function for each head of each output, numbered output * heads + head. At the budget,
 * the lightest centre makes room by passing its weight to a neighbour. */
#pragma once

#include "daemon/learn/options.h"
#include "daemon/learn/rules/dictionary.h"
#include "daemon/learn/workspace.h"

/* A view of a learner's parts, made afresh for each use. */
struct expansion {
    const struct options *options;
    struct dictionary *dictionary;
    uint32_t dimensions, heads, outputs;
    const double *shares; /* of the heads */
};

/* Compares work->point with every centre, and leaves each function's value in work->per_head. */
void expansion_evaluate(const struct expansion *expansion, struct workspace *work);

/* Follows an evaluation. Makes work->point a centre, an additional one if `grow`, with the
 * coefficients in work->per_head; if `normalised`, over K(point, point). */
void expansion_add(const struct expansion *expansion, bool grow, bool normalised,
                   struct workspace *work);

/* One head of every output becomes keep * itself + take * the `other` head. */
void expansion_mix(const struct expansion *expansion, uint32_t head, double keep, uint32_t other,
                   double take, const struct simd *simd);

/* Brings every centre's mass up to date with the coefficients and shares. */
void expansion_weigh(const struct expansion *expansion, struct workspace *work);

static inline struct panel expansion_coefficients(const struct expansion *expansion)
{
    return dictionary_panel(expansion->dictionary, &expansion->dictionary->coefficients,
                            expansion->heads * expansion->outputs);
}
