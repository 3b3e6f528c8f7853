#include "daemon/learn/watch/ranking.h"

#include "daemon/learn/numeric.h"
#include "daemon/learn/watch/score.h"
#include "proto/heap.h"

enum { BINS = 128 };

#define BIN_WIDTH 0.1875 /* so the bins span log odds of ±12 */

struct totals {
    double answers[2][2]; /* by class and answer */
    double expected;      /* rows of class 0 */
};

/* Floats count exactly as far as a window goes. */
struct window {
    struct totals totals;
    float bins[BINS][2];
};

struct histogram {
    struct totals totals;
    double bins[BINS][2];
};

struct ranking {
    struct histogram older;
    struct window previous, current;
};

struct ranking *ranking_new(void)
{
    return heap_zeroed(sizeof(struct ranking));
}

void ranking_forget(struct ranking *ranking)
{
    *ranking = (struct ranking){0};
}

static double rows_of(const struct totals *totals, bool class)
{
    return totals->answers[class][0] + totals->answers[class][1];
}

static void add_window(struct histogram *sum, const struct window *window)
{
    sum->totals.expected += window->totals.expected;
    for (int class = 0; class < 2; class ++) {
        for (int answer = 0; answer < 2; answer++)
            sum->totals.answers[class][answer] += window->totals.answers[class][answer];
        for (int bin = 0; bin < BINS; bin++)
            sum->bins[bin][class] += window->bins[bin][class];
    }
}

static bool is_full(const struct totals *totals)
{
    double first = rows_of(totals, 0), second = rows_of(totals, 1);
    bool telling = lesser(first, second) >= RANKING_FEWEST_OF_A_CLASS;
    return first + second >= (telling ? SCORE_WINDOW : RANKING_MOST_ROWS);
}

void ranking_add(struct ranking *ranking, struct ranked_row row)
{
    struct window *current = &ranking->current;
    double position = row.log_odds * (1 / BIN_WIDTH) + BINS / 2.0;
    current->bins[(int)lesser(greater(position, 0), BINS - 1)][row.class]++; /* NaN is the first */
    current->totals.answers[row.class][row.answer]++;
    current->totals.expected += row.probability;
    if (!is_full(&current->totals))
        return;
    add_window(&ranking->older, &ranking->previous);
    ranking->previous = *current;
    *current = (struct window){0};
}

/* The mean precision over `hits` spread evenly among `rows`, after `found` among `passed`. */
static double precision_within(double found, double passed, double hits, double rows)
{
    double density = hits / rows;
    return density + (found - density * passed) * log1p(rows / (passed + 0.5)) / rows;
}

/* Lowers the cutoff bin by bin. Rows that share one are taken to be in random order. */
static void sweep(const struct histogram *histogram, bool positive, struct merit *merit)
{
    double positives = rows_of(&histogram->totals, positive);
    double found = 0, passed = 0, pairs = 0, precisions = 0;
    for (int rank = 0; rank < BINS; rank++) {
        const double *bin = histogram->bins[positive ? rank : BINS - 1 - rank];
        double hits = bin[positive], rows = bin[0] + bin[1];
        if (rows == 0)
            continue;
        pairs += bin[!positive] * (found + hits / 2);
        precisions += hits * precision_within(found, passed, hits, rows);
        if (passed < positives && positives <= passed + rows) {
            double depth = rank + (positives - passed) / rows;
            merit->even_cutoff = 1 / (1 + exp((depth - BINS / 2.0) * BIN_WIDTH));
        }
        found += hits;
        passed += rows;
    }
    merit->auc = pairs / (positives * (passed - positives));
    merit->average_precision = precisions / positives;
}

struct merit ranking_merit(const struct ranking *ranking, bool recent, bool positive)
{
    struct histogram sum = recent ? (struct histogram){0} : ranking->older;
    add_window(&sum, &ranking->previous);
    add_window(&sum, &ranking->current);
    const struct totals *totals = &sum.totals;
    double positives = rows_of(totals, positive), rows = positives + rows_of(totals, !positive);
    double caught = totals->answers[positive][positive];
    double flagged = caught + totals->answers[!positive][positive];
    struct merit merit = {
        .rows = rows,
        .flagged = flagged,
        .predicted_rate = (positive ? rows - totals->expected : totals->expected) / rows,
        .observed_rate = positives / rows,
        .precision = caught / flagged,
        .recall = caught / positives,
        .even_cutoff = NAN,
    };
    sweep(&sum, positive, &merit);
    return merit;
}

bool merit_is_useful(const struct merit *merit)
{
    double rate = merit->observed_rate;
    double standard_error = 1 / sqrt(12 * merit->rows * rate * (1 - rate));
    return merit->auc - 0.5 > greater(0.05, 3 * standard_error);
}

bool merit_is_shy(const struct merit *merit)
{
    double rare_rows = lesser(merit->observed_rate, 1 - merit->observed_rate) * merit->rows;
    return merit_is_lopsided(merit) && merit_rare_answers(merit) < rare_rows / 5;
}

static void check_totals(const struct totals *totals, struct archive *archive)
{
    for (int class = 0; class < 2; class ++)
        for (int answer = 0; answer < 2; answer++)
            archive_below(archive, totals->answers[class][answer], 0x1p58);
}

void ranking_archive(struct ranking *ranking, struct archive *archive)
{
    ARCHIVE(archive, *ranking);
    check_totals(&ranking->older.totals, archive);
    check_totals(&ranking->previous.totals, archive);
    check_totals(&ranking->current.totals, archive);
}
