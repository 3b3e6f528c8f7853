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
    return merit_is_shy(&recent) && merit_is_useful(&recent) ? rounded(recent.even_cutoff) : NAN;
}
