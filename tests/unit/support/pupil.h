/* A model under test. Only this module knows the signatures in daemon/learn/model.h. Unless its
 * name says `try`, a function fails the test when the model refuses. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <stdint.h>

enum { MOST_CLASSES = 5, WIDEST_EXAMPLE = 10000 };

/* Features are named 0, 1, 2, ..., and classes are integers below MOST_CLASSES. */
struct example {
    uint32_t count;
    const double *values;
    const uint32_t *features; /* sent as a map; NULL for an array */
    const char *category;     /* with `features`, the value of one more feature */
    bool packed;              /* sent as float32 */
    double label, weight;
};

struct forecast {
    double value; /* the number or the class; -1 while no class is known */
    double probabilities[MOST_CLASSES];
};

struct pupil {
    struct model *model;
    size_t target;
};

/* Vector targets are numbered from the best to the portable one, which is last. Pupils on one
 * target share its workspace, as the daemon's models do. */
enum { BEST_TARGET = 0 };
size_t target_count(void);

/* Fills a target's workspace with NaN, as a model with such numbers might. */
void target_spoil(size_t target);

struct example example_dense(uint32_t count, const double *values, double label);
struct example example_sparse(uint32_t count, const uint32_t *features, const double *values,
                              double label);

/* Options read "task=regress kernel=gaussian+linear step=0.5". They name the case, too. */
__attribute__((format(printf, 2, 3))) struct pupil pupil_new(size_t target, const char *format,
                                                             ...);
void pupil_free(struct pupil pupil);

/* Returns what was predicted before learning. */
struct forecast pupil_learn(struct pupil pupil, struct example example);
bool pupil_try_learn(struct pupil pupil, struct example example, struct error *error);
struct forecast pupil_predict(struct pupil pupil, struct example example);

/* Predicts a row that is not packed, and keeps it under `id` for pupil_label, which returns the
 * number or class that was scored. */
struct forecast pupil_keep(struct pupil pupil, uint32_t id, struct example example);
double pupil_label(struct pupil pupil, uint32_t id, double label);

/* A feature that the model has not met has weight 0. */
double pupil_weight(struct pupil pupil, uint32_t output, uint32_t feature);
double pupil_bias(struct pupil pupil, uint32_t output);

/* The caller frees the buffer. */
struct buffer pupil_save(struct pupil pupil);
size_t pupil_saved_size(struct pupil pupil);
bool pupil_saves_as(struct pupil pupil, const struct buffer *checkpoint);
bool pupil_try_load(struct pupil *pupil, size_t target, struct text bytes, struct error *error);

/* A copy by way of a checkpoint. */
struct pupil pupil_copy(struct pupil pupil, size_t target);
