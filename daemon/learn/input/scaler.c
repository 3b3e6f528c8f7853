#include "daemon/learn/input/scaler.h"

enum { CENTRE, INVERSE, REACH, MEAN, BOUND, LEFT, SUM, SQUARES, PLANES };

/* What the planes do not hold of a gauge. */
struct rest {
    double count, m2;
    struct gauge_history history;
};

static struct rest *rest_of(const struct scaler *scaler, uint32_t slot)
{
    return (struct rest *)grid_row(&scaler->rests, 0) + slot;
}

static struct gauge gauge_of(const struct scaler *scaler, uint32_t slot)
{
    const struct scaling *s = &scaler->scaling;
    const struct rest *rest = rest_of(scaler, slot);
    return (struct gauge){
        .centred = scaler->centred,
        .of_feature = true,
        .reluctant = scaler->reluctant,
        .farthest = scaler->farthest,
        .now = {s->centre[slot], s->inverse[slot], s->reach[slot], s->bound[slot], s->left[slot],
                s->sum[slot], s->squares[slot]},
        .all = {rest->count, s->mean[slot], rest->m2},
        .history = rest->history,
    };
}

static void put_back(struct scaler *scaler, uint32_t slot, const struct gauge *gauge)
{
    const struct scaling *scaling = &scaler->scaling;
    scaling->centre[slot] = gauge->now.centre;
    scaling->inverse[slot] = gauge->now.inverse;
    scaling->reach[slot] = gauge->now.reach;
    scaling->mean[slot] = gauge->all.mean;
    scaling->bound[slot] = gauge->now.bound;
    scaling->left[slot] = gauge->now.left;
    scaling->sum[slot] = gauge->now.sum;
    scaling->squares[slot] = gauge->now.squares;
    *rest_of(scaler, slot) = (struct rest){gauge->all.count, gauge->all.m2, gauge->history};
}

bool scaler_review(struct scaler *scaler, uint32_t slot, double value, struct rescale *change)
{
    const struct scaling *scaling = &scaler->scaling;
    if (isnan(value) || value == scaling->absent ||
        (scaling->left[slot] > 0 && fabs(value - scaling->mean[slot]) <= scaling->bound[slot]))
        return false;
    struct gauge gauge = gauge_of(scaler, slot);
    bool changed = gauge_review(&gauge, value, change);
    put_back(scaler, slot, &gauge);
    return changed;
}

double scaler_count(const struct scaler *scaler, uint32_t slot)
{
    const struct gauge_history *history = &rest_of(scaler, slot)->history;
    return history->total + history->block - scaler->scaling.left[slot];
}

bool scaler_reserve(struct scaler *scaler, uint32_t slots)
{
    struct grid *planes = &scaler->planes;
    if ((slots > 0 && !grid_reserve_list(&scaler->rests, slots * sizeof(struct rest))) ||
        !grid_reserve_slots(planes, PLANES, slots, sizeof(double)))
        return false;
    scaler->scaling = (struct scaling){
        .centre = grid_doubles(planes, CENTRE),
        .inverse = grid_doubles(planes, INVERSE),
        .reach = grid_doubles(planes, REACH),
        .mean = grid_doubles(planes, MEAN),
        .bound = grid_doubles(planes, BOUND),
        .left = grid_doubles(planes, LEFT),
        .sum = grid_doubles(planes, SUM),
        .squares = grid_doubles(planes, SQUARES),
        .absent = scaler->centred ? NAN : 0,
    };
    return true;
}

void scaler_archive(struct scaler *scaler, uint32_t slots, struct archive *archive)
{
    grid_archive(&scaler->planes, PLANES, slots * sizeof(double), archive);
    grid_archive(&scaler->rests, slots > 0, slots * sizeof(struct rest), archive);
}

void scaler_free(struct scaler *scaler)
{
    grid_free(&scaler->planes);
    grid_free(&scaler->rests);
}
