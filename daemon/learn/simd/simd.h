/* The loops that the learners spend their time in, as one table for each instruction set.
 *
 * Each is written once, in this folder's other headers, which target.c compiles once a target.
 * Arrays are padded, and most are aligned (grid.h, row.h). Where a function takes a row, arrays
 * named `by_slot`, and those in a struct, are indexed by slot; the others by position in the row.
 */
#pragma once

#include "daemon/learn/row.h"

#include <stdbool.h>
#include <stddef.h>

/* For each slot, the numbers of its gauge (input/gauge.h). */
struct scaling {
    double *centre, *inverse, *reach, *mean, *bound, *left, *sum, *squares;
    double absent; /* what means missing besides NaN: zero, or NaN again */
};

/* Of a feature that a preconditioned rule has not seen yet. */
#define FIRST_PACE 0.4

/* One output of a linearized Bregman model. */
struct dual {
    double *weights;
    double *traces; /* NULL unless the step tunes itself */
    double *slack;  /* v - w: the part of v that the threshold holds back */
    double *noise;  /* summed squares of the gradient; NULL unless the threshold tunes itself */
};

struct dual_step {
    double step, slope, trace_factor;
    double threshold;   /* in standard deviations of the noise, if there is `noise` */
    double usual_slope; /* the unit in which the noise, and the slack beside it, are counted */
    double surprise;    /* the square of this slope, in that unit */
    double entry;       /* how much of its first step a weight that leaves zero may take */
};

/* Centres are handled this many at a time, so their number is padded to a multiple. */
enum { CENTRE_BLOCK = 64 };

/* Rows of floats with one column for each centre. */
struct panel {
    float *cells;
    size_t stride;
    uint32_t rows, columns;
};

/* The same in a quarter of the room: each cell is a whole number of units. */
struct coarse_panel {
    const int8_t *cells;
    size_t stride;
    uint32_t rows, columns;
    float unit;
};

/* A feature's range is covered by this many hat functions. */
enum { KNOTS = 16 };

struct adagrad {
    float slope, step;
    float prior; /* added to the energy, to calm the first steps */
};

/* A function that is linear in each z, up to a bound, and in its size. Their gradients are equally
 * large, so the two slopes share an energy. */
struct folded {
    float *slopes, *size_slopes, *energies;
    float bound;
};

/* A centre that takes the place of one whose weight went to `heir`, with that overlap. */
struct newcomer {
    float place, heir, overlap;
};

struct simd {
    const char *name;

    /* rows.h */
    bool (*widen)(const char *floats, uint32_t count, double *values);
    void (*zero_missing)(const struct row *row, double *z);
    void (*standardise)(const struct row *row, const struct scaling *scaling, double *z);
    bool (*observe)(const struct row *row, const struct scaling *scaling);
    void (*squash)(uint32_t count, const double *z, float *squashed);
    void (*narrow)(uint32_t count, const double *z, float bound, float *bounded);

    /* linear.h */
    double (*dot)(const struct row *row, const double *by_slot, const double *z);
    double (*norm)(uint32_t count, const double *z);
    void (*descend)(const struct row *row, const double *direction, double *by_slot, double factor,
                    double *traces_by_slot, double trace_factor);
    double (*precondition)(const struct row *row, double *slowed_by_slot, const double *z,
                           double *direction);
    double (*active_reach)(const struct row *row, const double *by_slot, const double *z,
                           const double *direction);
    void (*step_dual)(const struct row *row, const struct dual *dual, const double *z,
                      const double *direction, const struct dual_step *step);

    /* embedding.h */
    float (*dot_float)(const struct row *row, const float *by_slot, const float *z);
    void (*adagrad)(const struct row *row, float *by_slot, float *energy_by_slot, const float *z,
                    struct adagrad step);
    float (*dot_folded)(const struct row *row, const struct folded *folded, const double *z);
    void (*adagrad_folded)(const struct row *row, const struct folded *folded, const double *z,
                           struct adagrad step);
    void (*expand)(uint32_t count, const float *positions, const float *factors, float *hats);
    void (*add_outer)(const struct panel *panel, const float *by_row, const float *by_column);
    void (*step_logs)(uint32_t count, const float *gradient, float *logs, float *energies,
                      struct adagrad step, float bound, float *root_ratios);

    /* centres.h */
    void (*distances)(const struct panel *centres, const float *point, float *squared);
    void (*coarse_distances)(const struct coarse_panel *centres, const float *point,
                             float *squared);
    void (*combine)(const struct panel *panel, const float *factors, float *sums);
    void (*combine_squares)(const struct panel *panel, const float *factors, float *sums);
    void (*project)(const struct panel *panel, const float *onto, float *products);
    void (*mix)(uint32_t count, float *cells, float keep, const float *others, float take);
    uint32_t (*smallest)(uint32_t count, const float *values);
    void (*learnt_kernel)(uint32_t count, const float *squared, float *values);
    void (*learnt_slopes)(uint32_t count, const float *squared, const float *values, float *pulls);
    void (*pull)(const struct panel *centres, const float *point, const float *pulls, float *firsts,
                 float *seconds);
    void (*befriend)(uint32_t count, const float *similarity, struct newcomer newcomer,
                     float *neighbours, float *closeness);

    /* named.h: each adds its kernel's values to `sums` */
    void (*add_exp)(uint32_t count, const float *values, float factor, bool root, float *sums);
    void (*add_power)(uint32_t count, const float *values, float offset, uint32_t degree,
                      float *sums);
    void (*add_spline)(const struct panel *centres, const float *point, float inverse_width,
                       float *sums);
    void (*add_additive)(const struct panel *centres, const float *point, float inverse_width,
                         float *sums);
};

/* The targets that this processor can run, best first; NULL after the last. */
const struct simd *simd_available(size_t rank);
