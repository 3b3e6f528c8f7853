#include "daemon/learn/rules/trend.h"

/* After this many samples, least-squares steps have become too short to matter. */
enum { YOUTH = 16384 };

bool trend_reserve(struct trend *trend, struct trend_shape shape)
{
    size_t mixed_bytes = MIXED_DIMENSIONS * sizeof(float);
    return grid_reserve(&trend->linear, 2 * shape.outputs, (shape.features + 1) * sizeof(float)) &&
           grid_reserve(&trend->curves, 2 * shape.outputs,
                        (size_t)shape.dimensions * KNOTS * sizeof(float)) &&
           grid_reserve(&trend->quick, shape.outputs, mixed_bytes) &&
           grid_reserve(&trend->inverse, embedding_mixed(shape.dimensions), mixed_bytes);
}

float trend_score(const struct trend *trend, uint32_t output, uint32_t dimensions,
                  const struct row *row, const struct workspace *work)
{
    const struct simd *simd = work->simd;
    return simd->dot_float(row, grid_floats(&trend->linear, 2 * output), work->straight) +
           simd->dot_float(&(struct row){.count = dimensions * KNOTS},
                           grid_floats(&trend->curves, 2 * output), work->hats) +
           simd->dot_float(&(struct row){.count = embedding_mixed(dimensions)},
                           grid_floats(&trend->quick, output), work->plain);
}

/* Recursive least squares, with one inverse for all outputs. */
static void learn_quickly(struct trend *trend, struct trend_shape shape, float step,
                          struct workspace *work)
{
    uint32_t mixed = embedding_mixed(shape.dimensions);
    struct panel inverse = grid_panel(&trend->inverse, mixed, MIXED_DIMENSIONS);
    float *direction = work->per_dimension[0], *gain = work->per_dimension[1];
    work->simd->combine(&inverse, work->plain, direction);
    work->simd->mix(mixed, direction, 1, work->plain, 1);
    float reach = work->simd->dot_float(&(struct row){.count = mixed}, direction, work->plain);
    if (!(reach >= 0)) /* rounding has spoilt the inverse */
        return;
    memcpy(gain, direction, MIXED_DIMENSIONS * sizeof(float));
    work->simd->mix(mixed, gain, -1 / (1 + reach), gain, 0);
    inverse.columns = mixed;
    work->simd->add_outer(&inverse, direction, gain);
    for (uint32_t output = 0; output < shape.outputs; output++)
        work->simd->mix(mixed, grid_floats(&trend->quick, output), 1, gain,
                        step * (float)work->slopes[output]);
}

void trend_learn(struct trend *trend, struct trend_shape shape, const struct row *row, float pace,
                 bool classify, const struct lesson *lesson, struct workspace *work)
{
    struct row knots = {.count = shape.dimensions * KNOTS}, dense = {.count = row->count};
    float norm = work->simd->dot_float(&dense, work->straight, work->straight);
    struct adagrad linear = {.step = pace * (classify ? 0.045f : 0.055f)};
    struct adagrad curves = {.step = pace * (classify ? 0.05f : 0.025f),
                             .prior = classify ? 0.07f : 0.7f};
    /* However wide the row, the first steps together go no farther than a few errors. */
    linear.prior = (float)square(linear.step * norm / (classify ? 6 : 0.45)) + 0.002f;
    curves.step *= (float)lesser(1, 4 / sqrt(shape.dimensions + 1));
    for (uint32_t output = 0; output < shape.outputs; output++) {
        linear.slope = curves.slope = (float)work->slopes[output];
        if (fabsf(linear.slope) < (classify ? 0.01f : 1e-9f))
            continue;
        work->simd->adagrad(row, grid_floats(&trend->linear, 2 * output),
                            grid_floats(&trend->linear, 2 * output + 1), work->straight, linear);
        work->simd->adagrad(&knots, grid_floats(&trend->curves, 2 * output),
                            grid_floats(&trend->curves, 2 * output + 1), work->hats, curves);
    }
    if (lesson->age == 1)
        grid_clear(&trend->inverse);
    if (!lesson->replayed && lesson->age <= YOUTH)
        learn_quickly(trend, shape, (float)(lesser(lesson->weight, 1) * (classify ? 1.1 : 0.6)),
                      work);
}

void trend_refresh(struct trend *trend, struct trend_shape shape, float keep)
{
    for (uint32_t output = 0; output < shape.outputs; output++) {
        grid_scale_floats(&trend->linear, 2 * output + 1, shape.features, keep);
        grid_scale_floats(&trend->curves, 2 * output + 1, shape.dimensions * KNOTS, keep);
    }
}

void trend_rescale(struct trend *trend, struct trend_shape shape, float gain)
{
    for (uint32_t output = 0; output < shape.outputs; output++) {
        grid_scale_floats(&trend->linear, 2 * output, shape.features, gain);
        grid_scale_floats(&trend->curves, 2 * output, shape.dimensions * KNOTS, gain);
        grid_scale_floats(&trend->quick, output, MIXED_DIMENSIONS, gain);
    }
}

void trend_archive(struct trend *trend, struct trend_shape shape, struct archive *archive)
{
    uint32_t mixed = embedding_mixed(shape.dimensions);
    size_t curve_bytes = (size_t)shape.dimensions * KNOTS * sizeof(float);
    if (!archive_holds(archive, 2 * shape.outputs * curve_bytes) ||
        !archive_allocated(archive, trend_reserve(trend, shape)))
        return;
    grid_archive(&trend->linear, 2 * shape.outputs, shape.features * sizeof(float), archive);
    grid_archive(&trend->curves, 2 * shape.outputs, curve_bytes, archive);
    grid_archive(&trend->quick, shape.outputs, mixed * sizeof(float), archive);
    grid_archive(&trend->inverse, mixed, mixed * sizeof(float), archive);
}

void trend_free(struct trend *trend)
{
    grid_free(&trend->linear);
    grid_free(&trend->curves);
    grid_free(&trend->quick);
    grid_free(&trend->inverse);
}
