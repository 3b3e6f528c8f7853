/* When to stop reading, so that the messages so far can be committed and acknowledged.
 *
 * Best is to wait for a commit that happens anyway. But a broker sends only so many messages
 * unacknowledged, and need not say how many. That window shows as a silence. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACE_SILENCE_MS = 20 };

/* It starts as zero. Times are in milliseconds. */
struct pace {
    size_t owed;      /* acknowledgements */
    uint64_t newest;  /* when the latest of their messages came */
    uint64_t commits; /* that had begun when the first came */
    size_t window;    /* as guessed from the latest silence */
    uint64_t guessed; /* when */
};

void pace_owe(struct pace *pace, uint64_t now, uint64_t commits);

/* Whether a commit has begun that can be ridden on. Reading more would miss it. */
static inline bool pace_has_ride(const struct pace *pace, uint64_t commits)
{
    return pace->owed > 0 && commits > pace->commits;
}

/* Whether the acknowledgements cannot wait for a ride. */
bool pace_must_hasten(struct pace *pace, uint64_t now, bool must_write);
