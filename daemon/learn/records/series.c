#include "daemon/learn/records/series.h"

#include <stdlib.h>

/* The place of the first point that is not before that time. */
static size_t seek(const struct buffer *past, int64_t time)
{
    size_t low = 0, high = points_count(past);
    if (high > 0 && points_of(past)[high - 1].time < time)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (points_of(past)[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct point *nearer(const struct point *best, const struct point *other, int64_t time)
{
    return !best || llabs(other->time - time) <= llabs(best->time - time) ? other : best;
}

static const struct point *nearest_past(const struct buffer *past, int64_t time)
{
    size_t at = seek(past, time);
    const struct point *before = at > 0 ? &points_of(past)[at - 1] : NULL;
    return at < points_count(past) ? nearer(before, &points_of(past)[at], time) : before;
}

/* A full list loses its first point. */
static bool insert(struct buffer *points, size_t at, struct point point, size_t most)
{
    size_t count = points_count(points);
    if (count == most && at > 0) {
        memmove(points_of(points), points_of(points) + 1, (at - 1) * sizeof point);
        points_of(points)[at - 1] = point;
    } else if (count < most && buffer_reserve(points, sizeof point)) {
        memmove(points_of(points) + at + 1, points_of(points) + at, (count - at) * sizeof point);
        points_of(points)[at] = point;
        points->size += sizeof point;
    }
    bool good = !points->failed;
    points->failed = false;
    return good;
}

bool series_add(struct series *series, struct point point, struct reach reach)
{
    const struct point *neighbour = nearest_past(&series->past, point.time);
    bool lasts =
        reach.spacing > 0 && (!neighbour || llabs(neighbour->time - point.time) >= reach.spacing);
    return (!lasts || insert(&series->past, seek(&series->past, point.time), point, SERIES_PAST)) &&
           insert(&series->latest, points_count(&series->latest), point, SERIES_LATEST);
}

const struct point *series_near(const struct series *series, int64_t time, struct reach reach)
{
    const struct point *best = NULL, *old = nearest_past(&series->past, time);
    size_t count = points_count(&series->latest);
    for (size_t i = 0; i < count; i++)
        best = nearer(best, &points_of(&series->latest)[i], time);
    if (best && llabs(best->time - time) <= reach.window)
        return old ? nearer(old, best, time) : best;
    /* Thinning may have taken the point that was within the window. */
    bool thinned = count > 0 && time < points_of(&series->latest)[0].time;
    int64_t farthest = thinned && reach.spacing > reach.window ? reach.spacing : reach.window;
    return old && llabs(old->time - time) <= farthest ? old : NULL;
}

bool series_has_reached(const struct series *series, int64_t time)
{
    size_t count = points_count(&series->latest);
    if (count == 0)
        return false;
    const struct point *last = &points_of(&series->latest)[count - 1];
    int64_t period = count > 1 ? last->time - last[-1].time : 0;
    return time - last->time <= (period > 0 ? period / 2 : 0);
}

int64_t series_end(const struct series *series)
{
    size_t count = points_count(&series->latest);
    return count > 0 ? points_of(&series->latest)[count - 1].time : INT64_MIN;
}

int64_t series_horizon(const struct series *series)
{
    bool is_full = points_count(&series->latest) == SERIES_LATEST;
    return is_full ? points_of(&series->latest)[1].time : INT64_MIN;
}

void points_archive(struct buffer *points, size_t most, struct archive *archive)
{
    struct text all = buffer_text(points);
    if (!archive_text(archive, &all) || !archive_loading(archive) ||
        !archive_expect(archive, all.size % sizeof(struct point) == 0 &&
                                     all.size <= most * sizeof(struct point)))
        return;
    buffer_append(points, all.bytes, all.size);
    archive_allocated(archive, !points->failed);
    for (size_t i = 0; i < points_count(points); i++)
        archive_expect(archive, points_of(points)[i].time >= INT64_MIN / 1000 &&
                                    points_of(points)[i].time <= INT64_MAX / 1000);
}

void series_archive(struct series *series, struct archive *archive)
{
    points_archive(&series->latest, SERIES_LATEST, archive);
    points_archive(&series->past, SERIES_PAST, archive);
}

void series_free(struct series *series)
{
    buffer_free(&series->latest);
    buffer_free(&series->past);
}
