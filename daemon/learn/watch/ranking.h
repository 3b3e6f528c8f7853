/* How well a model of two classes ranks them, from histograms of the log odds that it served.
 *
 * Where one class is rare, the error rate says nothing: never flagging it is nearly always right.
 */
#pragma once

#include "daemon/learn/archive.h"

/* A window closes once it holds SCORE_WINDOW rows and this many of each class, or the most rows. */
enum { RANKING_FEWEST_OF_A_CLASS = 100, RANKING_MOST_ROWS = 1000000 };

struct ranking;

/* For one of the classes, the positive one. A figure that cannot be known yet is NaN. */
struct merit {
    double rows, flagged;
    double auc, average_precision, predicted_rate, observed_rate, precision, recall;
    double even_cutoff; /* it would have flagged about as many rows as were positive */
};

/* What was served for a row, and its class. */
struct ranked_row {
    double log_odds, probability; /* of class 0 */
    bool answer, class;
};

struct ranking *ranking_new(void); /* for heap_free */
void ranking_add(struct ranking *ranking, struct ranked_row row);
void ranking_forget(struct ranking *ranking);

/* Over every row, or over the last whole window and the open one. */
struct merit ranking_merit(const struct ranking *ranking, bool recent, bool positive);

/* Whether the AUC is above a half by enough to matter, and by more than chance. */
bool merit_is_useful(const struct merit *merit);

/* Whether either class has less than a fifth of the rows. */
static inline bool merit_is_lopsided(const struct merit *merit)
{
    return merit->observed_rate < 0.2 || merit->observed_rate > 0.8;
}

/* How often the rarer class was the answer. */
static inline double merit_rare_answers(const struct merit *merit)
{
    return merit->observed_rate < 0.5 ? merit->flagged : merit->rows - merit->flagged;
}

/* Whether a class is rare, and was the answer far less often still. */
bool merit_is_shy(const struct merit *merit);

void ranking_archive(struct ranking *ranking, struct archive *archive);
