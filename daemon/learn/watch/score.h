/* Progressive validation: each sample is scored before it is learnt, beside two baselines. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/watch/ranking.h"

enum contestant {
    CONTESTANT_MODEL,
    CONTESTANT_USUAL, /* the mean so far, or the most frequent class */
    CONTESTANT_LAST,  /* the previous label */
    CONTESTANTS,
};

/* `recent` covers at least this many samples, once there are as many, and fewer than twice. */
enum { SCORE_WINDOW = 1000 };

/* Sums of squared and absolute errors, or of mistakes and log losses. */
struct tally {
    double count, sums[CONTESTANTS][2];
};

struct score {
    struct {
        struct tally older, previous, current;
        double count, usual, last, repeats;
    } state;
    struct grid class_counts; /* one row */
    struct ranking *ranking;  /* of use while there are two classes */
};

bool score_reserve(struct score *score, uint32_t classes);
void score_regression(struct score *score, double predicted, double label);

/* `probability` is what the model gave `class`, and it was `right` if that was the highest. */
void score_classification(struct score *score, bool right, double probability, uint32_t class);

/* The share of the rarer of two classes. A stream may open with a long run of one, so at first no
 * class counts as rare. */
static inline double score_rarity(const struct score *score)
{
    if (score->state.count < 450)
        return 0.5;
    double commonest = grid_doubles(&score->class_counts, 0)[(uint32_t)score->state.usual];
    return (score->state.count - commonest + 2) / score->state.count;
}

/* Empties the tallies. The baselines keep what they know. */
void score_forget(struct score *score);

struct tally score_overall(const struct score *score);
struct tally score_recent(const struct score *score);

void score_archive(struct score *score, uint32_t classes, struct archive *archive);
void score_free(struct score *score);
