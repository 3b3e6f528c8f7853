#include "tests/unit/support/reference.h"

#include "tests/unit/support/check.h"

#include <stdio.h>
#include <stdlib.h>

struct reference *reference_new(const char *options)
{
    struct reference *reference = calloc(1, sizeof *reference);
    assert_non_null(reference);
    snprintf(reference->options, sizeof reference->options, " %s", options);
    return reference;
}

static bool says(const struct reference *reference, const char *words)
{
    return strstr(reference->options, words) != NULL;
}

/* `key` reads " step=". */
static double option(const struct reference *reference, const char *key, double otherwise)
{
    const char *found = strstr(reference->options, key);
    return found ? strtod(found + strlen(key), NULL) : otherwise;
}

static bool is_linear(const struct reference *reference)
{
    return !says(reference, "kernel=") ||
           (says(reference, "kernel=linear") && !says(reference, "kernel=linear+"));
}

static uint32_t outputs_of(const struct reference *reference)
{
    return reference->classes > 2 ? reference->classes : 1;
}

static double dot(const struct reference *reference, const double *a, const double *b)
{
    double sum = 0;
    for (uint32_t i = 0; i < reference->width; i++)
        sum += a[i] * b[i];
    return sum;
}

static double spline(double a, double b)
{
    double least = fmin(fabs(a), fabs(b)), most = fmax(fabs(a), fabs(b));
    return 1 + a * b + (a * b > 0 ? least * least * (3 * most - least) / 6 : 0);
}

static bool is_term(const char *name, const char *term)
{
    return strncmp(name, term, strlen(term)) == 0;
}

static double kernel_term(const struct reference *reference, const char *name, const double *a,
                          const double *b)
{
    double width = option(reference, " width=", 1), product = dot(reference, a, b);
    double squared_gap = 0, bumps = 0, splines = 1;
    for (uint32_t i = 0; i < reference->width; i++) {
        double gap = (a[i] - b[i]) / width;
        squared_gap += gap * gap;
        bumps += name[0] == 'a' && reference->known[i] ? exp(-gap * gap / 2) : 0;
        splines *= name[0] == 's' ? spline(a[i] / width, b[i] / width) : 1;
    }
    if (is_term(name, "gaussian"))
        return exp(-squared_gap / 2);
    if (is_term(name, "laplace"))
        return exp(-sqrt(squared_gap));
    if (is_term(name, "polynomial"))
        return pow(option(reference, " offset=", 1) + product, option(reference, " degree=", 2));
    if (is_term(name, "exponential"))
        return exp(product / (width * width));
    if (is_term(name, "spline"))
        return splines;
    return is_term(name, "additive") ? bumps : product;
}

static double kernel(const struct reference *reference, const double *a, const double *b)
{
    const char *name = strstr(reference->options, "kernel=") + strlen("kernel");
    double sum = 0;
    do {
        sum += kernel_term(reference, ++name, a, b);
        name += strcspn(name, "+ ");
    } while (*name == '+');
    return sum;
}

/* A missing value is 0, and so is a feature that no sample has yet taught. */
static void spread_out(const struct reference *reference, struct example example, double *x)
{
    memset(x, 0, REFERENCE_WIDTH * sizeof *x);
    for (uint32_t i = 0; i < example.count; i++) {
        uint32_t feature = example.features ? example.features[i] : i;
        if (reference->known[feature] && !isnan(example.values[i]))
            x[feature] = example.values[i];
    }
}

static void evaluate(const struct reference *reference, const double *x, double *f)
{
    for (uint32_t output = 0; output < MOST_CLASSES; output++)
        f[output] = reference->biases[output] + dot(reference, reference->weights[output], x);
    for (uint32_t centre = 0; centre < reference->centres; centre++) {
        double similarity = kernel(reference, reference->points[centre], x);
        for (uint32_t output = 0; output < MOST_CLASSES; output++)
            f[output] += reference->coefficients[output][centre] * similarity;
    }
}

static double regression_slope(const struct reference *reference, double error)
{
    double delta = option(reference, " delta=", 1);
    if (says(reference, "loss=huber"))
        return fmax(-delta, fmin(error, delta));
    if (says(reference, "loss=quantile"))
        return (error > 0) - option(reference, " quantiles=", 0.5);
    if (says(reference, "loss=epsilon"))
        return fabs(error) > option(reference, " epsilon=", 0.1) ? copysign(1, error) : 0;
    return error;
}

/* Minus the derivative by the margin. Kaczmarz goes all the way, shared among the functions. */
static double margin_push(const struct reference *reference, double margin)
{
    if (says(reference, "rule=kaczmarz"))
        return fmax(0, 1 - margin) / (reference->classes > 2 ? 2 : 1);
    return says(reference, "loss=hinge") ? margin <= 1 : exp(-margin);
}

static void margin_slopes(const struct reference *reference, const double *f, uint32_t label,
                          double *slopes)
{
    if (reference->classes <= 2) {
        double y = label == 0 ? 1 : -1;
        slopes[0] = -y * margin_push(reference, y * f[0]);
        return;
    }
    uint32_t rival = label == 0 ? 1 : 0;
    for (uint32_t other = 0; other < reference->classes; other++)
        if (other != label && f[other] > f[rival])
            rival = other;
    slopes[rival] = margin_push(reference, f[label] - f[rival]);
    slopes[label] = -slopes[rival];
}

/* Between two classes the second's score is 0, which makes this the logistic function. */
static double softmax(const double *f, uint32_t classes, double sharpness, uint32_t label)
{
    double sum = 0;
    for (uint32_t other = 0; other < classes; other++)
        sum += exp(sharpness * (f[other] - f[label]));
    return 1 / sum;
}

static bool is_logistic(const struct reference *reference)
{
    return says(reference, "loss=logistic") ||
           !(says(reference, "loss=") || says(reference, "rule=kaczmarz"));
}

static void find_slopes(const struct reference *reference, const double *f, double label,
                        double *slopes)
{
    uint32_t sides = reference->classes > 2 ? reference->classes : 2;
    if (says(reference, "task=regress"))
        slopes[0] = regression_slope(reference, f[0] - label);
    else if (is_logistic(reference))
        for (uint32_t output = 0; output < outputs_of(reference); output++)
            slopes[output] = softmax(f, sides, 1, output) - (output == label);
    else if (says(reference, "loss=squared"))
        for (uint32_t output = 0; output < outputs_of(reference); output++)
            slopes[output] = f[output] - (output == label ? 1 : -1);
    else
        margin_slopes(reference, f, (uint32_t)label, slopes);
}

static void meet(struct reference *reference, struct example example)
{
    for (uint32_t i = 0; i < example.count; i++) {
        uint32_t feature = example.features ? example.features[i] : i;
        reference->known[feature] = true;
        reference->width = feature < reference->width ? reference->width : feature + 1;
    }
    if (says(reference, "task=classify") && example.label == reference->classes)
        reference->classes++;
}

/* w <- keep w + move x, with Bregman's threshold between v and w. */
static void move_linear(struct reference *reference, uint32_t output, const double *x, double keep,
                        double move)
{
    double threshold = says(reference, "rule=bregman") ? option(reference, " threshold=", 1) : 0;
    for (uint32_t i = 0; i < reference->width; i++) {
        double v = reference->duals[output][i] = keep * reference->duals[output][i] + move * x[i];
        reference->weights[output][i] = copysign(fmax(fabs(v) - threshold, 0), v);
    }
}

/* f <- keep f + move K(x, .), where x is the last centre. */
static void move_kernel(struct reference *reference, uint32_t output, double keep, double move)
{
    for (uint32_t centre = 0; centre < reference->centres; centre++)
        reference->coefficients[output][centre] *= keep;
    reference->coefficients[output][reference->centres - 1] = move;
}

void reference_learn(struct reference *reference, struct example example)
{
    if (example.weight == 0)
        return;
    double x[REFERENCE_WIDTH], f[MOST_CLASSES], slopes[MOST_CLASSES] = {0};
    meet(reference, example);
    spread_out(reference, example, x);
    evaluate(reference, x, f);
    find_slopes(reference, f, example.label, slopes);

    double k = ++reference->steps, bias = !says(reference, "bias=false");
    double step = option(reference, " step=", NAN) / pow(k, option(reference, " step_decay=", 0));
    double penalty =
        option(reference, " penalty=", 0) / pow(k, option(reference, " penalty_decay=", 0));
    double norm = dot(reference, x, x) + bias;
    double keep = 1 - step * penalty, relaxation = fmin(step * example.weight, fmax(step, 1));
    step *= example.weight;
    if (says(reference, "rule=kaczmarz"))
        step = norm > 0 ? relaxation / norm : 0;
    if (!is_linear(reference)) {
        assert_true(reference->centres < REFERENCE_CENTRES);
        memcpy(reference->points[reference->centres++], x, sizeof x);
    }
    for (uint32_t output = 0; output < outputs_of(reference); output++) {
        if (is_linear(reference))
            move_linear(reference, output, x, keep, -step * slopes[output]);
        else
            move_kernel(reference, output, keep, -step * slopes[output]);
        reference->biases[output] -= bias * step * slopes[output];
    }
}

static void compare_weights(const struct reference *reference, struct pupil pupil, double tolerance)
{
    for (uint32_t output = 0; output < outputs_of(reference); output++) {
        assert_close(pupil_bias(pupil, output), reference->biases[output], tolerance);
        for (uint32_t i = 0; i < reference->width; i++) {
            double weight = pupil_weight(pupil, output, i);
            double expected = reference->weights[output][i];
            bool held_at_zero = expected == 0 && says(reference, "rule=bregman");
            assert_close(weight, expected, held_at_zero ? 0 : tolerance);
        }
    }
}

void reference_compare(const struct reference *reference, struct pupil pupil, struct example probe)
{
    double x[REFERENCE_WIDTH], f[MOST_CLASSES], tolerance = is_linear(reference) ? 1e-10 : 1e-4;
    struct forecast forecast = pupil_predict(pupil, probe);
    spread_out(reference, probe, x);
    evaluate(reference, x, f);
    if (says(reference, "task=regress"))
        assert_close(forecast.value, f[0], tolerance);

    /* A classifier's scores show only as probabilities; a margin counts as half the log odds. */
    for (uint32_t label = 0; label < reference->classes; label++) {
        double expected = softmax(f, reference->classes, is_logistic(reference) ? 1 : 2, label);
        assert_close(forecast.probabilities[label], expected, tolerance);
    }
    if (is_linear(reference))
        compare_weights(reference, pupil, tolerance);
}
