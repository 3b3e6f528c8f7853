/* Vector types as wide as the target's registers, and the few operations that C does not spell. */
#pragma once

#include "daemon/learn/simd/simd.h"

#include <math.h>
#include <string.h>

#if defined(TARGET_avx512)
#include <immintrin.h>
#define TARGET_TABLE simd_avx512
#define TARGET_NAME "avx512"
#define REGISTER_BYTES 64
#define NATIVE_FLOATS(operation) _mm512_##operation##_ps
#define NATIVE_DOUBLES(operation) _mm512_##operation##_pd
#elif defined(TARGET_avx2)
#include <immintrin.h>
#define TARGET_TABLE simd_avx2
#define TARGET_NAME "avx2"
#define REGISTER_BYTES 32
#define NATIVE_FLOATS(operation) _mm256_##operation##_ps
#define NATIVE_DOUBLES(operation) _mm256_##operation##_pd
#elif defined(TARGET_neon)
#include <arm_neon.h>
#define TARGET_TABLE simd_neon
#define TARGET_NAME "neon"
#define REGISTER_BYTES 16
#define NATIVE_FLOATS(operation) v##operation##q_f32
#define NATIVE_DOUBLES(operation) v##operation##q_f64
#else
#define TARGET_TABLE simd_portable
#define TARGET_NAME "portable"
#define REGISTER_BYTES 16
#endif

typedef float floats __attribute__((vector_size(REGISTER_BYTES), may_alias));
typedef double doubles __attribute__((vector_size(REGISTER_BYTES), may_alias));
typedef int32_t float_bits __attribute__((vector_size(REGISTER_BYTES)));
typedef int64_t double_bits __attribute__((vector_size(REGISTER_BYTES)));
typedef float half_floats __attribute__((vector_size(REGISTER_BYTES / 2), may_alias));

enum { FLOATS = sizeof(floats) / sizeof(float), DOUBLES = sizeof(doubles) / sizeof(double) };

#define INLINE static inline __attribute__((always_inline))
#define EACH_VECTOR(i, count, lanes) for (size_t i = 0; i < (count); i += (lanes))

/* The vector that starts at an aligned element. */
#define FLOATS_AT(element) (*(floats *)(element))
#define DOUBLES_AT(element) (*(doubles *)(element))

/* The same among a row's values or in an array indexed by slot, which need not be aligned. */
typedef floats loose_floats __attribute__((aligned(sizeof(float))));
typedef doubles loose_doubles __attribute__((aligned(sizeof(double))));
#define LOOSE_FLOATS_AT(element) (*(loose_floats *)(element))
#define LOOSE_DOUBLES_AT(element) (*(loose_doubles *)(element))

INLINE floats floats_of(float value)
{
    return value - (floats){0};
}

INLINE doubles doubles_of(double value)
{
    return value - (doubles){0};
}

INLINE floats choose_floats(float_bits mask, floats yes, floats no)
{
    return (floats)((mask & (float_bits)yes) | (~mask & (float_bits)no));
}

INLINE doubles choose_doubles(double_bits mask, doubles yes, doubles no)
{
    return (doubles)((mask & (double_bits)yes) | (~mask & (double_bits)no));
}

INLINE bool any(double_bits mask)
{
#if defined(TARGET_avx512)
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask);
#elif defined(TARGET_avx2)
    return _mm256_movemask_pd((__m256d)mask);
#else
    return mask[0] | mask[1];
#endif
}

INLINE doubles widen_floats(half_floats narrow)
{
#if defined(TARGET_avx512)
    return _mm512_cvtps_pd(narrow); /* GCC would convert it in two halves */
#else
    return __builtin_convertvector(narrow, doubles);
#endif
}

INLINE floats widen_bytes(const int8_t *bytes)
{
    float_bits whole;
#if defined(TARGET_avx512)
    whole = (float_bits)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)bytes));
#elif defined(TARGET_avx2)
    whole = (float_bits)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)bytes));
#else
    whole = (float_bits){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
    return __builtin_convertvector(whole, floats);
}

INLINE floats narrow_doubles(doubles first, doubles second)
{
#if defined(TARGET_avx512)
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)),
                              _mm512_cvtpd_ps(second), 1);
#else
    floats narrow;
    for (int lane = 0; lane < DOUBLES; lane++) {
        narrow[lane] = (float)first[lane];
        narrow[DOUBLES + lane] = (float)second[lane];
    }
    return narrow;
#endif
}

/* Zero where the mask is not set. */
INLINE doubles where(double_bits mask, doubles value)
{
    return (doubles)(mask & (double_bits)value);
}

/* Targets differ in what min and max make of NaN, so callers mask those lanes. */
#if defined(NATIVE_FLOATS)
#define min_floats NATIVE_FLOATS(min)
#define max_floats NATIVE_FLOATS(max)
#define sqrt_floats NATIVE_FLOATS(sqrt)
#define min_doubles NATIVE_DOUBLES(min)
#define max_doubles NATIVE_DOUBLES(max)
#define sqrt_doubles NATIVE_DOUBLES(sqrt)
#else
INLINE floats min_floats(floats a, floats b)
{
    return choose_floats(a < b, a, b);
}

INLINE floats max_floats(floats a, floats b)
{
    return choose_floats(a > b, a, b);
}

INLINE floats sqrt_floats(floats v)
{
    return (floats){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

INLINE doubles min_doubles(doubles a, doubles b)
{
    return choose_doubles(a < b, a, b);
}

INLINE doubles max_doubles(doubles a, doubles b)
{
    return choose_doubles(a > b, a, b);
}

INLINE doubles sqrt_doubles(doubles v)
{
    return (doubles){sqrt(v[0]), sqrt(v[1])};
}
#endif

INLINE floats clip_floats(floats v, float bound)
{
    return min_floats(max_floats(v, floats_of(-bound)), floats_of(bound));
}

INLINE doubles clip_doubles(doubles v, doubles bound)
{
    return min_doubles(max_doubles(v, -bound), bound);
}

INLINE floats abs_floats(floats v)
{
    return (floats)((float_bits)v & INT32_MAX);
}

INLINE float sum_floats(floats v)
{
#if defined(TARGET_avx512)
    return _mm512_reduce_add_ps(v);
#else
    float sum = 0;
    for (int i = 0; i < FLOATS; i += 4)
        sum += (v[i] + v[i + 1]) + (v[i + 2] + v[i + 3]);
    return sum;
#endif
}

INLINE float least_float(floats v)
{
#if defined(TARGET_avx512)
    return _mm512_reduce_min_ps(v);
#else
    float least = v[0];
    for (int lane = 1; lane < FLOATS; lane++)
        least = v[lane] < least ? v[lane] : least;
    return least;
#endif
}

INLINE double sum_doubles(doubles v)
{
#if defined(TARGET_avx512)
    return _mm512_reduce_add_pd(v);
#else
    return DOUBLES == 2 ? v[0] + v[1] : (v[0] + v[1]) + (v[DOUBLES - 2] + v[DOUBLES - 1]);
#endif
}

/* A row's entries from position `i` on, out of an array indexed by slot, and back. */
INLINE doubles gather_doubles(const double *by_slot, const uint32_t *slots, size_t i)
{
    if (!slots)
        return LOOSE_DOUBLES_AT(by_slot + i);
    doubles v = {0};
    for (size_t lane = 0; lane < DOUBLES; lane++)
        v[lane] = by_slot[slots[i + lane]];
    return v;
}

INLINE void scatter_doubles(double *by_slot, const uint32_t *slots, size_t i, doubles v)
{
    if (!slots)
        LOOSE_DOUBLES_AT(by_slot + i) = v;
    for (size_t lane = 0; slots && lane < DOUBLES; lane++)
        by_slot[slots[i + lane]] = v[lane];
}

INLINE floats gather_floats(const float *by_slot, const uint32_t *slots, size_t i)
{
    if (!slots)
        return LOOSE_FLOATS_AT(by_slot + i);
    floats v = {0};
    for (size_t lane = 0; lane < FLOATS; lane++)
        v[lane] = by_slot[slots[i + lane]];
    return v;
}

INLINE void scatter_floats(float *by_slot, const uint32_t *slots, size_t i, floats v)
{
    if (!slots)
        LOOSE_FLOATS_AT(by_slot + i) = v;
    for (size_t lane = 0; slots && lane < FLOATS; lane++)
        by_slot[slots[i + lane]] = v[lane];
}

INLINE doubles accumulate(double *by_slot, const uint32_t *slots, size_t i, doubles amount)
{
    doubles total = gather_doubles(by_slot, slots, i) + amount;
    scatter_doubles(by_slot, slots, i, total);
    return total;
}
