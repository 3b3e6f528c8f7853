#include "daemon/learn/advice.h"

#include "daemon/learn/measure.h"

bool advice_favours_log(const struct model *model)
{
    return !model->state.domain.has_negative && skew_favours_log(&model->state.skew);
}

/* To two digits of its distance from the nearer end. */
static double rounded(double probability)
{
    double unit = pow(10, 1 - floor(log10(lesser(probability, 1 - probability))));
    return round(probability * unit) / unit;
}

double advice_cutoff(const struct model *model)
{
    if (model->classes.count != 2 || !isnan(model->wiring->cutoff))
        return NAN;
    struct merit recent = model_merit(model, true);
    double positives = recent.observed_rate * recent.rows;
    double rare = lesser(positives, recent.rows - positives);
    double flagged = rare == positives ? recent.flagged : recent.rows - recent.flagged;
    bool neglected = rare < recent.rows / 5 && flagged < rare / 5;
    return neglected && merit_is_useful(&recent) ? rounded(recent.even_cutoff) : NAN;
}
