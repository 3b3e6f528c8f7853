/* How a model does beside the baselines: a table, and a verdict in plain words. */
#pragma once

#include "client/learnctl/json.h"
#include "client/learnctl/verdict.h"
#include "client/lib/reply.h"

/* The RMSE and the MAE, or the error rate and the log loss. A verdict goes by the first. */
enum { MEASURES = 2 };

/* The mean or the commonest class, and the previous label. */
enum { BASELINE_USUAL, BASELINE_LAST, BASELINES };

struct marks {
    double recent[MEASURES], overall[MEASURES];
};

struct scorecard {
    const char *title;
    const msgpack_object *status; /* that it was read from */
    bool classifies;
    uint64_t seen, overflow;
    struct marks own, baselines[BASELINES];
};

struct scorecard scorecard_read(const char *title, const msgpack_object *status);

/* The value that the model suggests for that option, or NULL. */
const msgpack_object *scorecard_suggestion(const struct scorecard *card, const char *option);

/* The baseline that has done better recently. */
size_t scorecard_rival(const struct scorecard *card);
enum verdict scorecard_verdict(const struct scorecard *card);

/* Whether a regression is level on the RMSE, but well ahead on the MAE. */
bool scorecard_wins_by_mae(const struct scorecard *card);

/* For models that saw the same samples, and so have the same baselines. */
void scorecards_print(const struct scorecard *cards, size_t count);

/* The verdict on the model that `subject` names, how to read the table, and what it suggests. */
void scorecard_print_verdict(const struct scorecard *card, const char *subject);

/* Table and verdict, from the result of `status`. */
void score_print(const msgpack_object *status);
