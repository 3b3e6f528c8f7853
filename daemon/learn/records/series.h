/* The readings of one field of one device: the latest few, and a thinned past. */
#pragma once

#include "daemon/learn/archive.h"

enum { SERIES_LATEST = 64, SERIES_PAST = 1024 };

struct point {
    int64_t time; /* in microseconds since 1970 */
    double value; /* readings.c hides words and booleans in NaNs */
};

/* It starts as zero. */
struct series {
    struct buffer latest; /* points, in order of arrival, so a wrong clock does no lasting harm */
    struct buffer past;   /* points, in order of time */
};

/* Microseconds. */
struct reach {
    int64_t window;
    int64_t spacing; /* of the past, or 0 to keep none */
};

static inline struct point *points_of(const struct buffer *points)
{
    return (struct point *)points->bytes;
}

static inline size_t points_count(const struct buffer *points)
{
    return points->size / sizeof(struct point);
}

/* False if memory ran out. Adding a point again does no harm. */
bool series_add(struct series *series, struct point point, struct reach reach);

/* The point nearest that time, if it is within reach; or else NULL. */
const struct point *series_near(const struct series *series, int64_t time, struct reach reach);

/* Whether a point nearer that time is unlikely to come. */
bool series_has_reached(const struct series *series, int64_t time);

/* The time of its latest point, and the time that it is about to lose sight of. Each is INT64_MIN
 * if there is none. */
int64_t series_end(const struct series *series);
int64_t series_horizon(const struct series *series);

void points_archive(struct buffer *points, size_t most, struct archive *archive);
void series_archive(struct series *series, struct archive *archive);
void series_free(struct series *series);
