#include "daemon/learn/simd/simd.h"

extern const struct simd simd_avx512, simd_avx2, simd_neon, simd_portable;

const struct simd *simd_available(size_t rank)
{
    const struct simd *targets[3];
    size_t count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        targets[count++] = &simd_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        targets[count++] = &simd_avx2;
#elif defined(__aarch64__)
    targets[count++] = &simd_neon;
#endif
    targets[count++] = &simd_portable;
    return rank < count ? targets[rank] : NULL;
}
