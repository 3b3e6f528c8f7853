#include "daemon/learn/watch/score.h"

#include "daemon/learn/numeric.h"
#include "proto/heap.h"

/* A class that was not yet known had no probability, which must not cost infinitely much. */
#define LEAST_PROBABILITY 1e-6

static struct tally sum_of(struct tally a, const struct tally *b)
{
    a.count += b->count;
    for (int contestant = 0; contestant < CONTESTANTS; contestant++) {
        a.sums[contestant][0] += b->sums[contestant][0];
        a.sums[contestant][1] += b->sums[contestant][1];
    }
    return a;
}

struct tally score_recent(const struct score *score)
{
    return sum_of(score->state.previous, &score->state.current);
}

struct tally score_overall(const struct score *score)
{
    return sum_of(score_recent(score), &score->state.older);
}

void score_forget(struct score *score)
{
    score->state.older = score->state.previous = score->state.current = (struct tally){0};
    if (score->ranking)
        ranking_forget(score->ranking);
}

static void count_sample(struct score *score, double label)
{
    score->state.last = label;
    score->state.count++;
    if (++score->state.current.count < SCORE_WINDOW)
        return;
    score->state.older = sum_of(score->state.older, &score->state.previous);
    score->state.previous = score->state.current;
    score->state.current = (struct tally){0};
}

static void add_error(struct score *score, enum contestant contestant, double error)
{
    score->state.current.sums[contestant][0] += square(error);
    score->state.current.sums[contestant][1] += fabs(error);
}

void score_regression(struct score *score, double predicted, double label)
{
    add_error(score, CONTESTANT_MODEL, predicted - label);
    add_error(score, CONTESTANT_USUAL, score->state.usual - label);
    add_error(score, CONTESTANT_LAST, score->state.last - label);
    count_sample(score, label);
    score->state.usual += (label - score->state.usual) * (1 / score->state.count);
}

static void add_guess(struct score *score, enum contestant contestant, bool right,
                      double probability)
{
    score->state.current.sums[contestant][0] += !right;
    score->state.current.sums[contestant][1] -= log(greater(probability, LEAST_PROBABILITY));
}

void score_classification(struct score *score, bool right, double probability, uint32_t class)
{
    double *counts = grid_doubles(&score->class_counts, 0), seen = score->state.count;
    uint32_t usual = (uint32_t)score->state.usual, last = (uint32_t)score->state.last;
    bool repeated = seen > 0 && class == last;

    /* The last label is trusted as often as it has repeated; other classes share the rest. */
    double trust = (score->state.repeats + 1) / (seen + 2);
    double among_others = counts[class] / greater(seen - counts[last], 1);
    add_guess(score, CONTESTANT_MODEL, right, probability);
    add_guess(score, CONTESTANT_USUAL, seen > 0 && class == usual,
              counts[class] / greater(seen, 1));
    add_guess(score, CONTESTANT_LAST, repeated, repeated ? trust : (1 - trust) * among_others);

    score->state.repeats += repeated;
    if (++counts[class] > counts[usual])
        score->state.usual = class;
    count_sample(score, class);
}

bool score_reserve(struct score *score, uint32_t classes)
{
    if (classes == 2 && !score->ranking && !(score->ranking = ranking_new()))
        return false;
    return classes == 0 || grid_reserve_list(&score->class_counts, classes * sizeof(double));
}

void score_archive(struct score *score, uint32_t classes, struct archive *archive)
{
    ARCHIVE(archive, score->state);
    grid_archive(&score->class_counts, classes > 0, classes * sizeof(double), archive);
    if (classes == 2)
        ranking_archive(score->ranking, archive);
}

void score_free(struct score *score)
{
    grid_free(&score->class_counts);
    heap_free(score->ranking);
}
