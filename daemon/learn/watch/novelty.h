/* How unlike the rows learnt so far a row is.
 *
 * Its strangeness is its distance, in standardised features, from the nearest of a few past rows,
 * so an odd combination of ordinary values counts too. Its novelty is that over the strangeness
 * that only one ordinary row in a hundred exceeds. */
#pragma once

#include "daemon/learn/prediction.h"
#include "daemon/learn/workspace.h"

struct novelty {
    uint32_t capacity; /* a multiple of CENTRE_BLOCK */
    bool coarse;       /* z is centred and scaled, and a byte of each value is kept, not a float */
    struct grid exemplars; /* a row for each of the first slots, and a column for each past row */
    struct {
        uint64_t count, random;
        double usual;
    } state;
};

/* Makes room for one more row. */
bool novelty_reserve(struct novelty *novelty, uint32_t features);

/* Follows an evaluation. */
void novelty_predict(const struct novelty *novelty, uint32_t features, const struct row *row,
                     struct prediction *prediction, struct workspace *work);

/* Follows novelty_predict, with the same number of features. */
void novelty_learn(struct novelty *novelty, uint32_t features, const struct prediction *prediction,
                   const struct workspace *work);

void novelty_archive(struct novelty *novelty, uint32_t features, struct archive *archive);
void novelty_free(struct novelty *novelty);
