#include "daemon/learn/watch/drift.h"

#include "daemon/learn/numeric.h"

#include <stddef.h>

/* Samples it takes to learn what is usual. */
enum { SETTLING = 200 };

/* A log likelihood ratio: independent errors reach it less than once in e^20 samples. */
#define CONVINCING 20.0
#define LEAST_RISE 1.5

static void weigh(struct suspicion *suspicion, double evidence, double error)
{
    double total = suspicion->evidence + evidence, alive = total > 0;
    *suspicion = (struct suspicion){alive * total, alive * (suspicion->count + 1),
                                    alive * (suspicion->sum + error)};
}

static void follow(struct drift *drift, double error, bool passed)
{
    double inverse = 1 / (++drift->count + 8);
    drift->bar *= 1 + greater(8 * inverse, 0.004) * (passed - 0.1);
    if (!(drift->bar > 1e-100))
        drift->bar = error;
    drift->mean += (error - drift->mean) * greater(4 * inverse, 0.002);
    drift->mean *= drift->mean > 1e-100;
}

static struct drift_event *conclude(struct drift *drift, struct suspicion suspicion)
{
    struct drift_event event = {.before = drift->mean, .after = suspicion.sum / suspicion.count};
    drift->sudden = drift->gradual = (struct suspicion){0};
    if (event.after < LEAST_RISE * event.before) {
        drift->count = SETTLING; /* let the bar catch up */
        return NULL;
    }
    drift->count = 0;
    drift->bar = 2 * event.after;
    drift->mean = event.after;
    struct drift_event *latest = &drift->events[drift->total++ % DRIFT_EVENTS_KEPT];
    *latest = event;
    return latest;
}

struct drift_event *drift_observe(struct drift *drift, double error, double negligible)
{
    double bar = greater(drift->bar, negligible), peak = drift->gradual.evidence;
    bool passed = error > bar;
    if (bar > 0)
        error = lesser(error, 100 * bar);
    /* What is under suspicion must not become the new normal. */
    if (peak < CONVINCING / 3 || drift->gradual.count > 10 * SETTLING)
        follow(drift, error, error > drift->bar);
    if (drift->count < SETTLING)
        return NULL;

    weigh(&drift->sudden, passed ? log(0.6 / 0.1) : log(0.4 / 0.9), error);
    weigh(&drift->gradual, passed ? log(0.25 / 0.1) : log(0.75 / 0.9), error);
    if (drift->sudden.evidence > CONVINCING)
        return conclude(drift, drift->sudden);
    return drift->gradual.evidence > CONVINCING ? conclude(drift, drift->gradual) : NULL;
}
