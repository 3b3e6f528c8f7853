#include "daemon/learn/watch/calibration.h"

#include "daemon/learn/numeric.h"
#include "daemon/learn/rules/loss.h"

void calibration_start(struct calibration *calibration, const struct options *options)
{
    /* The other losses aim for a margin of 1, about half of the log odds. */
    calibration->sharpness = options->loss == LOSS_LOGISTIC ? 1 : 2;
}

void calibration_apply(double sharpness, const double *scores, uint32_t classes,
                       double *probabilities)
{
    if (classes > 1)
        loss_softmax(scores, loss_outputs(classes), sharpness, probabilities);
    else
        probabilities[0] = 1;
    if (classes == 2)
        probabilities[1] = 1 - probabilities[0];
}

void calibration_learn(struct calibration *calibration, const struct prediction *served,
                       const double *scores, const double *probabilities, uint32_t class,
                       double rarity)
{
    if (served->classes < 2 || class >= served->classes)
        return;
    uint32_t outputs = loss_outputs(served->classes);
    double mean = 0, mean_square = 0;
    for (uint32_t k = 0; k < outputs; k++) {
        mean += probabilities[k] * scores[k];
        mean_square += probabilities[k] * square(scores[k]);
    }
    /* In the logarithm of the sharpness, carried forward from the one that was served. */
    double curvature = square(served->sharpness) * (mean_square - square(mean));
    double slope = served->sharpness * (mean - (class < outputs ? scores[class] : 0));
    if (calibration->sharpness != served->sharpness)
        slope += curvature * log(calibration->sharpness / served->sharpness);
    slope = clamp(slope, -30, 30);
    double forget = rarity < RARE ? rarity / (RARE * 2000) : 1 / 2000.0;
    calibration->curvature = (1 - forget) * calibration->curvature + clamp(curvature, 1e-9, 30);
    double move = clamp(-slope / (calibration->curvature + 10), -0.25, 0.25);
    calibration->sharpness = clamp(calibration->sharpness * near_exp(move), 0.01, 100);
}
