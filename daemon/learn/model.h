/* A model: encoder, scalers, rule and scores. It has no clock, files or randomness of its own
 * beyond a saved seed, so the same samples in the same order always give the same bits. */
#pragma once

#include "daemon/learn/encoder.h"
#include "daemon/learn/interval.h"
#include "daemon/learn/learner.h"
#include "daemon/learn/reservoir.h"
#include "daemon/learn/score.h"

struct model {
    struct options options;
    struct encoder encoder;
    struct names classes;
    struct scaler features, label;
    struct learner *learner;
    struct reservoir reservoir;
    struct score score;
    struct {
        uint64_t seen, steps; /* a sample of weight zero is seen, but takes no step */
        double mean_log_weight, rehearsals_due;
        struct interval interval;
    } state;
};

struct prediction {
    double value;   /* for regression */
    uint32_t class; /* for classification; NO_NAME while no class is known */
};

struct model *model_new(const struct options *options);
void model_free(struct model *model);

/* Changes nothing. For classification, work->probabilities has one for each class. */
bool model_predict(struct model *model, struct sample *sample, struct prediction *prediction,
                   struct workspace *work, struct error *error);

/* Predicts, scores that prediction, and learns. A bad sample changes nothing. */
bool model_learn(struct model *model, struct sample *sample, struct prediction *before,
                 struct workspace *work, struct error *error);

/* About how many nanoseconds learning a row of that length takes. */
uint64_t model_effort(const struct model *model, uint64_t row_length);

/* For a linear model, in the caller's units. */
double model_weight(const struct model *model, uint32_t output, uint32_t slot);
double model_bias(const struct model *model, uint32_t output);

/* Everything but the options. To load, give it a new model with the same options. */
void model_archive(struct model *model, struct archive *archive);
