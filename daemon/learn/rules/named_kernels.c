#include "daemon/learn/rules/named_kernels.h"

#include "daemon/learn/numeric.h"

/* Without a given width, one that suits that many standardised features. */
static float inverse_width(const struct options *options, enum kernel kernel, uint32_t dimensions)
{
    if (!isnan(options->width))
        return (float)(1 / options->width);
    double features = greater(dimensions, 1);
    switch (kernel) {
    case KERNEL_ADDITIVE:
        return 1.5f;
    case KERNEL_GAUSSIAN:
    case KERNEL_LAPLACE:
        return (float)sqrt(2 / features);
    default: /* these grow with the inputs' size */
        return (float)sqrt(1 / features);
    }
}

static void add_kernel(const struct options *options, enum kernel kernel,
                       const struct panel *centres, const float *point, float *sums,
                       struct workspace *work)
{
    const struct simd *simd = work->simd;
    float inverse = inverse_width(options, kernel, centres->rows), *scratch = work->kernel_terms;
    switch (kernel) {
    case KERNEL_GAUSSIAN:
        simd->distances(centres, point, scratch);
        simd->add_exp(centres->columns, scratch, -0.5f * inverse * inverse, false, sums);
        break;
    case KERNEL_LAPLACE:
        simd->distances(centres, point, scratch);
        simd->add_exp(centres->columns, scratch, -inverse, true, sums);
        break;
    case KERNEL_EXPONENTIAL:
        simd->combine(centres, point, scratch);
        simd->add_exp(centres->columns, scratch, inverse * inverse, false, sums);
        break;
    case KERNEL_POLYNOMIAL:
        simd->combine(centres, point, scratch);
        simd->add_power(centres->columns, scratch, (float)options->offset, options->degree, sums);
        break;
    case KERNEL_SPLINE:
        simd->add_spline(centres, point, inverse, sums);
        break;
    case KERNEL_ADDITIVE:
        simd->add_additive(centres, point, inverse, sums);
        break;
    default: /* linear */
        simd->combine(centres, point, scratch);
        simd->add_power(centres->columns, scratch, 0, 1, sums);
    }
}

void named_kernel_row(const struct options *options, const struct panel *centres,
                      const float *point, float *values, struct workspace *work)
{
    memset(values, 0, centres->columns * sizeof(float));
    for (size_t term = 0; term < options->kernel.count; term++)
        add_kernel(options, options->kernel.terms[term], centres, point, values, work);
}
