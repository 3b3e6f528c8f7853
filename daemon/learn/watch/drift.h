/* Notices when a model's errors have risen for good.
 *
 * It counts how often an error passes the bar that one in ten has lately passed. That needs no
 * assumption about the errors' distribution, a glitch counts only once, and falling errors never
 * count. After an event it starts afresh, so one change gives one event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DRIFT_EVENTS_KEPT = 8 };

struct drift_event {
    uint64_t seen;
    double before, after; /* the mean error */
};

/* Evidence that errors pass the bar at a certain higher rate, and the errors since it was zero. */
struct suspicion {
    double evidence, count, sum;
};

struct drift {
    double count, bar, mean, power;
    struct error_block {
        double sum, squares;
        uint32_t count;
        uint16_t passes, telling; /* errors over the bar, and those that are not negligible */
    } block;
    struct suspicion sudden, gradual;
    uint64_t total;
    struct drift_event events[DRIFT_EVENTS_KEPT]; /* a ring */
};

/* Errors up to `negligible` are never a sign. Returns the new event, if there is one, for the
 * caller to number. */
struct drift_event *drift_observe(struct drift *drift, double error, double negligible);

/* From 0, the latest, to fewer than DRIFT_EVENTS_KEPT and fewer than `total`. */
static inline const struct drift_event *drift_recent(const struct drift *drift, uint64_t age)
{
    return &drift->events[(drift->total - 1 - age) % DRIFT_EVENTS_KEPT];
}
