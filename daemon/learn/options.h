/* The options that say how a model learns. They are fixed for its life. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"
#include "proto/limits.h"

#include <math.h>
#include <msgpack.h>

enum task { TASK_REGRESS, TASK_CLASSIFY };
enum rule { RULE_SGD, RULE_KACZMARZ, RULE_BREGMAN };

enum transform { TRANSFORM_NONE, TRANSFORM_LOG };

enum kernel {
    KERNEL_LEARNT,
    KERNEL_LINEAR,
    KERNEL_GAUSSIAN,
    KERNEL_LAPLACE,
    KERNEL_POLYNOMIAL,
    KERNEL_EXPONENTIAL,
    KERNEL_SPLINE,
    KERNEL_ADDITIVE,
};

enum loss {
    LOSS_SQUARED,
    LOSS_HUBER,
    LOSS_QUANTILE,
    LOSS_EPSILON,
    LOSS_LOGISTIC,
    LOSS_HINGE,
    LOSS_EXPONENTIAL,
};

struct kernel_sum {
    uint8_t count, terms[7];
};

struct quantiles {
    uint32_t count;
    uint32_t
        billionths[LIMIT_QUANTILES]; /* rising; doubles would weigh on a fleet of small models */
};

static inline double quantile_level(const struct quantiles *quantiles, size_t i)
{
    return quantiles->billionths[i] / 1e9;
}

/* A number that is NaN was not given, and the model finds its own. */
struct options {
    uint8_t task, rule, loss, transform;
    bool scale, bias, sparse;
    struct kernel_sum kernel;
    uint32_t budget, replay, degree, history, max_pending;
    double step, step_decay, penalty, penalty_decay, threshold;
    double width, offset, delta, epsilon, coverage, label_timeout;
    struct quantiles quantiles;
};

const char *task_name(enum task task);
const char *rule_name(enum rule rule);

static inline bool options_kernel_is(const struct options *options, enum kernel kernel)
{
    return options->kernel.count == 1 && options->kernel.terms[0] == kernel;
}

static inline bool options_scale_label(const struct options *options)
{
    return options->scale && options->task == TASK_REGRESS;
}

static inline bool options_self_tuning(const struct options *options)
{
    return isnan(options->step);
}

/* Term `k`, from 1, of the schedule first * k^-decay. */
static inline double options_schedule(double first, double decay, uint64_t k)
{
    return decay == 0 ? first : first * pow((double)k, -decay);
}
