/* What a model asks of its rule. A learner sees standardised rows and targets, and nothing else. */
#pragma once

#include "daemon/learn/input/scaler.h"
#include "daemon/learn/rules/loss.h"
#include "daemon/learn/workspace.h"

/* No score or single step may be larger; so state stays finite, in floats too. */
#define DIVERGENCE 1e30

#define FAIL_DIVERGED(error)                                                           \
    FAIL(error, ERROR_DIVERGED,                                                        \
         "the model's numbers are growing without bound; use a smaller step or none, " \
         "and leave scale true")

/* The first member of each rule's own state. The model sets all of it. */
struct learner {
    const struct learner_class *class;
    const struct options *options;
    uint32_t features, outputs;
};

struct learner_class {
    size_t size;
    void (*start)(struct learner *learner);
    void (*release)(struct learner *learner);

    /* Makes room for that shape. New features and outputs begin at zero. */
    bool (*reserve)(struct learner *learner, uint32_t features, uint32_t outputs);

    /* Makes room for that many updates in the lesson of that number: on the row, and then on past
     * ones. By then there will be that many outputs. NULL if updates never need more room. */
    bool (*prepare)(struct learner *learner, const struct row *row, uint32_t outputs,
                    uint64_t number, uint32_t updates);

    /* From work->z to work->scores and work->steady_score. It changes nothing but the workspace. */
    void (*evaluate)(const struct learner *learner, const struct row *row, struct workspace *work);

    /* Follows `evaluate` on the same row. It fails only by diverging, and then changes nothing. */
    bool (*update)(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error);

    /* The stream has changed: its past should count only `keep` times as much in setting steps. */
    void (*refresh)(struct learner *learner, double keep);

    void (*rescale_feature)(struct learner *learner, uint32_t slot, struct rescale change);
    void (*rescale_label)(struct learner *learner, struct rescale change, const struct simd *simd);
    void (*archive)(struct learner *learner, struct archive *archive);

    /* About how many nanoseconds an update takes on a row of that length. */
    uint64_t (*effort)(const struct learner *learner, uint64_t row_length);
};

extern const struct learner_class linear_class, kernel_class;

/* For linear_class, in the learner's units. */
double linear_weight(const struct learner *learner, uint32_t output, uint32_t slot);
double linear_bias(const struct learner *learner, uint32_t output);
