/* Raises an alarm when a target stops behaving as it did.
 *
 * A learner takes a fault for the new normal, so labels are compared with a frozen reference, which
 * is made from a period of study. Relative errors are averaged over spans from a minute to a day,
 * each with a bar of its own. */
#pragma once

#include "daemon/learn/records/specimens.h"

enum { MONITOR_SPANS = 4 };

struct alarm {
    int64_t since; /* in milliseconds since 1970; it is kept when the alarm is cleared */
    double shift;  /* of the target, as a share of what the reference expects; 0 unless raised */
};

/* It starts as zero, and then studies. */
struct monitor {
    struct model *reference;
    struct specimens specimens;
    struct {
        struct alarm alarm;
        int64_t latest;        /* the time of the latest sample */
        uint64_t has_studied;  /* if not, a reference is an old one, */
        double offset, weight; /* set off by the mean of its first errors since */
        double count, seconds; /* of the study */
        double previous, noise, judged;
        double unfamiliar; /* the recent share of rows that are unlike those studied */
        double shifts[MONITOR_SPANS];
    } state;
};

/* For a row that the model has just learnt, at that time in milliseconds. False if memory ran out.
 */
bool monitor_observe(struct monitor *monitor, const struct model *model, const msgpack_object *row,
                     double label, int64_t time, struct workspace *work);

void monitor_clear(struct monitor *monitor);

/* Clears any alarm, and begins a new study. Meanwhile the old reference serves, at the new level.
 */
void monitor_renew(struct monitor *monitor);

/* How far the target has lain from the reference over the last hours. */
static inline double monitor_shift(const struct monitor *monitor)
{
    return monitor->state.shifts[1];
}

void monitor_archive(struct monitor *monitor, struct archive *archive);

/* Leaves it as new. */
void monitor_free(struct monitor *monitor);
