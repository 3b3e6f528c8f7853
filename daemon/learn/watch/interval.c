#include "daemon/learn/watch/interval.h"

#include "daemon/learn/numeric.h"

enum { SLOPES, SIZE_SLOPES, ENERGIES, PLANES };

/* Features and predictions count up to this many deviations out. */
#define SPAN 3.0

bool interval_reserve(struct interval *interval, uint32_t features)
{
    return grid_reserve_slots(&interval->slopes, PLANES, features, sizeof(float));
}

static struct folded slopes_of(const struct interval *interval)
{
    const struct grid *grid = &interval->slopes;
    return (struct folded){grid_floats(grid, SLOPES), grid_floats(grid, SIZE_SLOPES),
                           grid_floats(grid, ENERGIES), SPAN};
}

static double position_of(const struct prediction *prediction)
{
    double deviations = (prediction->value - prediction->centre) * prediction->inverse;
    double position = (deviations + SPAN) * (KNOTS - 1) / (2 * SPAN);
    return lesser(greater(position, 0), KNOTS - 1.001); /* unlike clamp, this makes NaN zero */
}

static double shape_at(const struct interval *interval, const struct row *row,
                       const struct prediction *prediction, struct workspace *work)
{
    struct folded slopes = slopes_of(interval);
    double position = position_of(prediction);
    const float *heights = interval->state.heights + (int)position;
    double sum = heights[0] + (position - (int)position) * (heights[1] - heights[0]);
    sum += work->simd->dot_folded(row, &slopes, work->z);
    return exp(clamp(sum, -5, 5));
}

/* In spreads. It starts about right for errors with exponential tails. */
static double radius_of(const struct interval *interval, double coverage)
{
    return -log(1 - coverage) * exp(interval->state.log_radius);
}

void interval_predict(const struct interval *interval, double coverage, const struct row *row,
                      struct prediction *prediction, struct workspace *work)
{
    prediction->shape = shape_at(interval, row, prediction, work);
    prediction->spread = prediction->shape * interval->state.level;
    if (interval->state.count == 0) /* nothing is known of the errors yet */
        prediction->spread = greater(fabs(prediction->value), 1);
    double reach = radius_of(interval, coverage) * prediction->spread;
    prediction->low = prediction->value - reach * (1 - interval->state.skew);
    prediction->high = prediction->value + reach * (1 + interval->state.skew);
}

/* Descends the Laplace likelihood of an error that was `ratio` times the expected size. */
static void learn_shape(struct interval *interval, const struct row *row, double position,
                        double ratio, struct workspace *work)
{
    double slope = 1 - lesser(ratio, 5), share = position - (int)position;
    struct adagrad step = {(float)slope, (float)(0.06 * lesser(1, 4 / sqrt(row->count + 1))), 10};
    struct folded slopes = slopes_of(interval);
    work->simd->adagrad_folded(row, &slopes, work->z, step);
    for (int side = 0; side < 2; side++) {
        int knot = (int)position + side;
        double gradient = slope * (side ? share : 1 - share);
        interval->state.height_energies[knot] += (float)square(gradient);
        interval->state.heights[knot] -=
            (float)(0.15 * gradient) / sqrtf(interval->state.height_energies[knot] + step.prior);
    }
}

static void learn_level(struct interval *interval, double size, double label_inverse,
                        double caution)
{
    double *level = &interval->state.level;
    if (*level > 0 && label_inverse > 0) /* one glitch must not blow it up */
        size = lesser(size, greater(8 * *level, 0.01 / label_inverse));
    *level += (size - *level) / lesser(++interval->state.count, 48 * caution);
    *level *= *level > 1e-100;
}

/* The radius tracks a quantile of the errors as it would have judged them now, which stays stable
 * however late labels come. Its aim is then nudged by what the served intervals really held. */
static void learn_radius(struct interval *interval, double coverage,
                         const struct prediction *served, double label, double caution)
{
    double misses = 1 - coverage, error = label - served->value, skew = interval->state.skew;
    double side = error > 0 ? 1 : -1, unit = sqrt(misses * coverage);
    bool would_miss =
        fabs(error) > radius_of(interval, coverage) * served->spread * (1 + side * skew);
    bool missed = label < served->low || label > served->high;

    double *shortfall = &interval->state.shortfall, most = 0.8 * lesser(misses, coverage);
    *shortfall = clamp(*shortfall + 0.002 / caution * (missed - misses), -most, most);
    double pace = greater(0.004, 0.3 / sqrt(interval->state.count + 10)) / (unit * caution);
    interval->state.log_radius =
        clamp(interval->state.log_radius + pace * (would_miss - (misses - *shortfall)), -6, 4);
    if (would_miss)
        interval->state.skew = clamp(skew + 0.01 / caution * side, -0.99, 0.99);
}

void interval_learn(struct interval *interval, double coverage, const struct row *row,
                    const struct prediction *fresh, const struct prediction *served, double label,
                    struct workspace *work)
{
    /* The longer a correction takes to show, the gentler it must be, or the widths would swing. */
    interval->state.delay += ((double)(fresh->steps - served->steps) - interval->state.delay) / 256;
    double caution = greater(1, interval->state.delay / 50);
    double size = fabs(label - served->value) / fresh->shape;
    if (interval->state.level > 0) {
        learn_radius(interval, coverage, served, label, caution);
        learn_shape(interval, row, position_of(fresh), size / interval->state.level, work);
    }
    learn_level(interval, size, fresh->inverse, caution);
}

double interval_surprise(const struct prediction *served, double label)
{
    double error = label - served->value;
    double reach = (error > 0 ? served->high : served->low) - served->value;
    return error == 0 ? 0 : lesser(fabs(error / reach), 1e6);
}

void interval_archive(struct interval *interval, uint32_t features, struct archive *archive)
{
    grid_archive(&interval->slopes, PLANES, features * sizeof(float), archive);
    ARCHIVE(archive, interval->state);
}

void interval_free(struct interval *interval)
{
    grid_free(&interval->slopes);
}
