/* A model: encoder, scalers, rule, and what watches them. It has no clock, files or randomness of
 * its own beyond saved seeds, so the same calls in the same order always give the same bits. */
#pragma once

#include "daemon/learn/input/domain.h"
#include "daemon/learn/input/encoder.h"
#include "daemon/learn/pending.h"
#include "daemon/learn/recipe.h"
#include "daemon/learn/reservoir.h"
#include "daemon/learn/rules/learner.h"
#include "daemon/learn/sources.h"
#include "daemon/learn/watch/anchor.h"
#include "daemon/learn/watch/calibration.h"
#include "daemon/learn/watch/drift.h"
#include "daemon/learn/watch/interval.h"
#include "daemon/learn/watch/novelty.h"
#include "daemon/learn/watch/score.h"
#include "daemon/learn/watch/skew.h"

struct model {
    struct options options;
    const struct wiring *wiring; /* its own; see wiring_copy */
    struct encoder encoder;
    struct names classes;
    struct scaler features;
    struct gauge label;
    struct learner *learner;     /* follows the model, in the same allocation */
    struct reservoir *reservoir; /* if model_memory is not zero */
    struct pending *pending;     /* once a row is predicted under an id */
    struct sources sources;
    struct station *station; /* once it needs one */
    struct grid history;     /* one row: the latest labels, newest first, NaN until there are any */

    struct buffer origin; /* the name of the model that it started from, if any */
    struct challenge *challenge;

    struct score score;
    struct interval interval;
    struct novelty novelty;
    struct {
        uint64_t seen, steps; /* a sample of weight zero is seen, but takes no step */
        uint64_t age;         /* steps since the start, or since the latest drift */
        double mean_log_weight, rehearsals_due, typical_error;
        double outlier_share; /* of recent errors, those far beyond the typical */
        struct anchor anchor;
        struct calibration calibration;
        struct drift drift;
        struct domain domain;
        struct skew skew;
    } state;
};

/* model.c */

struct model *model_new(const struct options *options, const struct wiring *wiring);
void model_free(struct model *model);

/* False if memory ran out, and then nothing has changed. */
bool model_rewire(struct model *model, const struct wiring *wiring);

/* How many scores it has for that many classes. */
uint32_t model_outputs(const struct model *model, uint32_t classes);

/* Takes in the new features of a sample that has been read, and maybe its label as a new class.
 * Short of memory, it changes nothing. */
bool model_admit(struct model *model, struct sample *sample, bool new_class, struct workspace *work,
                 struct error *error);

/* About how many nanoseconds learning a row of that length takes. */
uint64_t model_effort(const struct model *model, uint64_t row_length);

/* Of two classes, the later label: 1, true, "yes". */
uint32_t model_positive_class(const struct model *model);

/* For a linear model, in the caller's units, or in their logarithm if it learns that. */
double model_weight(const struct model *model, uint32_t output, uint32_t slot);
double model_bias(const struct model *model, uint32_t output);

/* All but the recipe and the challenge. To load, give it a new model with the same recipe. */
void model_archive(struct model *model, struct archive *archive);

/* predict.c */

/* From a row to work->z and work->scores. */
void model_evaluate(const struct model *model, const struct row *row, struct workspace *work);

/* Whether no score is larger than `bound`, or NaN. */
bool model_scores_within(const struct model *model, double bound, const struct workspace *work);

/* From work->scores to a value or a class. work->probabilities gets one for each class, and
 * work->estimates one for each quantile, in order. Numbers are as learnt: see model_untransform. */
void model_interpret(const struct model *model, const struct row *row,
                     struct prediction *prediction, struct workspace *work);

/* Reads the sample, and does all of the above. It changes nothing. */
bool model_predict(struct model *model, struct sample *sample, struct prediction *prediction,
                   struct workspace *work, struct error *error);

/* teach.c */

bool model_takes_label(const struct model *model, const msgpack_object *label, struct error *error);

/* A prediction made earlier, with what it rested on. */
struct served {
    const struct prediction *prediction;
    const double *scores;
    const struct opinions *opinions;
};

/* Predicts, scores that prediction, and learns. A bad sample, or want of memory, changes nothing.
 */
bool model_learn(struct model *model, struct sample *sample, struct prediction *before,
                 struct workspace *work, struct error *error);

/* The same, but what is scored is the prediction that was served. */
bool model_learn_late(struct model *model, struct sample *sample, const struct served *served,
                      struct workspace *work, struct error *error);

/* Checks the label and the weight, and gives the sample its surprise. It changes nothing. */
bool model_check_label(const struct model *model, struct sample *sample,
                       const struct served *served, struct workspace *work, struct error *error);

static inline bool model_is_linear(const struct model *model)
{
    return model->learner->class == &linear_class;
}

static inline double model_label_centre(const struct model *model)
{
    return options_scale_label(&model->options) ? model->label.now.centre : 0;
}

/* Zero while every label has been the same. */
static inline double model_label_inverse(const struct model *model)
{
    return options_scale_label(&model->options) ? model->label.now.inverse : 1;
}

static inline double model_label_scale(const struct model *model)
{
    return model_label_inverse(model) > 0 ? 1 / model_label_inverse(model) : 0;
}

/* From the caller's units to the label as it is learnt, which the centre and scale are of. */
static inline double model_transform(const struct model *model, double value)
{
    return model->options.transform == TRANSFORM_LOG ? domain_log(&model->state.domain, value)
                                                     : value;
}

/* After so many labels of which none was negative, a self-tuning model predicts none. */
enum { SIGN_SETTLED = 100 };

static inline double model_nearest_possible(const struct model *model, double value)
{
    if (model->state.domain.has_negative || value >= 0) /* the sign alone is hard to foresee */
        return value;
    bool settled = model->state.steps >= SIGN_SETTLED && options_self_tuning(&model->options);
    return settled && model->options.transform == TRANSFORM_NONE && value < 0 ? 0 : value;
}

/* From the label as it is learnt to a value that it can take, in the caller's units. */
static inline double model_untransform(const struct model *model, double value)
{
    return model->options.transform == TRANSFORM_LOG ? domain_exp(&model->state.domain, value)
                                                     : model_nearest_possible(model, value);
}

/* Follows an evaluation: the prediction without what follows the latest rows, as it is learnt. */
static inline double model_steady_label(const struct model *model, const struct workspace *work)
{
    return model_label_centre(model) + model_label_scale(model) * work->steady_score;
}

/* As in struct lesson. */
static inline double model_rarity(const struct model *model)
{
    return model->classes.count == 1 || model->classes.count == 2 ? score_rarity(&model->score) : 1;
}

/* Whether the model is still enough like the one that made a prediction to be tuned by it. After a
 * restore, that one may have been the older. */
static inline bool model_resembles(const struct model *model, const struct prediction *then)
{
    return then->classes == model->classes.count && then->steps <= model->state.steps &&
           model->state.steps <= 2 * then->steps;
}

/* How many past rows it keeps: a linear model for replay, a kernel to rehearse and to explain. */
static inline uint32_t model_memory(const struct model *model)
{
    if (model_is_linear(model))
        return model->options.replay > 0 ? model->options.budget : 0;
    return 4 * model->options.budget;
}
