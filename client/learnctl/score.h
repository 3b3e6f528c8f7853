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
    bool classifies;
    uint64_t seen, overflow;
    struct marks own, baselines[BASELINES];
};

/* The baseline that has done better recently. */
size_t scorecard_rival(const struct scorecard *card);
enum verdict scorecard_verdict(const struct scorecard *card);

/* For models that saw the same samples, and so have the same baselines. */
void scorecards_print(const struct scorecard *cards, size_t count);

/* The verdict on the model that `subject` names, and how to read the table. */
void scorecard_print_verdict(const struct scorecard *card, const char *subject);

/* Under the keys that `status` has. */
json_t *scorecard_json(const struct scorecard *card);

/* Table and verdict, from the result of `status`. */
void score_print(const msgpack_object *status);
