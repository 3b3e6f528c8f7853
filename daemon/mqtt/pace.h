/* When to stop reading, so that the messages so far can be committed and acknowledged.
 *
 * Best is to wait for a commit that happens anyway. But a broker sends only so many messages
 * unacknowledged, and need not say how many. That window shows as a silence, which ends as soon as
 * they are acknowledged. One that goes on was only a lull. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* MQTT itself allows 65,535. */
enum { PACE_MOST_OWED = 60000 };

/* It starts as zero. Times are in milliseconds. */
struct pace {
    uint64_t interval; /* between commits; its owner keeps this up to date */
    size_t owed;       /* acknowledgements */
    uint64_t newest;   /* when the latest of their messages came */
    uint64_t commits;  /* that had begun when the first came */
    uint64_t settled;  /* when they were last sent */
    size_t window;     /* as guessed from the latest silence */
    uint64_t guessed;  /* when */
    uint64_t lull;     /* how long that silence lasted, if the guess was wrong */
};

void pace_owe(struct pace *pace, uint64_t now, uint64_t commits);
void pace_settle(struct pace *pace, uint64_t now);

/* Whether a commit has begun that can be ridden on. Reading more would miss it. */
static inline bool pace_has_ride(const struct pace *pace, uint64_t commits)
{
    return pace->owed > 0 && commits > pace->commits;
}

/* How long a silence must last to be taken for a full window. */
uint64_t pace_patience(const struct pace *pace);

/* Whether the acknowledgements cannot wait for a ride. */
bool pace_must_hasten(struct pace *pace, uint64_t now, bool must_write);
