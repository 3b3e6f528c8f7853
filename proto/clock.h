#pragma once

#include <stdint.h>
#include <time.h>

/* Milliseconds from an arbitrary start, never going back. */
static inline int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* As a timeout for poll: 0 once the deadline has passed. */
static inline int clock_ms_until(int64_t deadline)
{
    int64_t left = deadline - clock_ms();
    return left > 0 ? (int)left : 0;
}

/* Milliseconds since 1970. It is good to a few of them, and costs next to nothing. */
static inline int64_t clock_date_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
