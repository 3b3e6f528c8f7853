#include "daemon/learn/watch/drift.h"

#include "daemon/learn/numeric.h"

#include <stddef.h>

enum {
    BLOCK = 8,      /* errors are weighed this many at a time, which costs next to nothing */
    SETTLING = 200, /* samples it takes to learn what is usual */
};

/* A log likelihood ratio: independent errors reach it less than once in e^20 samples. */
#define CONVINCING 20.0
#define USUAL_RATE 0.1
#define LEAST_RISE 1.5

static void weigh(const struct drift *drift, struct suspicion *suspicion, double rate)
{
    double passes = drift->block.telling;
    suspicion->evidence +=
        passes * log(rate / USUAL_RATE) + (BLOCK - passes) * log((1 - rate) / (1 - USUAL_RATE));
    suspicion->count += BLOCK;
    suspicion->sum += drift->block.sum;
    if (suspicion->evidence <= 0)
        *suspicion = (struct suspicion){0};
}

static void follow(struct drift *drift)
{
    double mean = drift->block.sum / BLOCK;
    drift->count += BLOCK;
    double pace = greater(8 / (drift->count + 8), 0.004);
    drift->bar *= 1 + pace * (drift->block.passes - BLOCK * USUAL_RATE);
    if (!(drift->bar > 1e-100))
        drift->bar = 2 * mean;
    double share = lesser(BLOCK * pace / 2, 1);
    drift->mean += (mean + 1e-100 - drift->mean) * share;
    drift->power += (drift->block.squares / BLOCK + 1e-100 - drift->power) * share;
}

/* Where a rare outcome makes most of the error, its mean swings widely by chance alone. */
static bool is_real_rise(const struct drift *drift, double after, double count)
{
    double variance = greater(drift->power - square(drift->mean), 0);
    double standard_error = sqrt(variance * (1 / count + 1 / 1000.0));
    return after >= LEAST_RISE * drift->mean && after - drift->mean >= 4 * standard_error;
}

static struct drift_event *conclude(struct drift *drift, struct suspicion suspicion)
{
    struct drift_event event = {.before = drift->mean, .after = suspicion.sum / suspicion.count};
    drift->sudden = drift->gradual = (struct suspicion){0};
    if (!is_real_rise(drift, event.after, suspicion.count)) {
        drift->count = SETTLING; /* let the bar catch up */
        return NULL;
    }
    drift->count = 0;
    drift->bar = 2 * event.after;
    drift->mean = event.after;
    drift->power = 2 * square(event.after);
    struct drift_event *latest = &drift->events[drift->total++ % DRIFT_EVENTS_KEPT];
    *latest = event;
    return latest;
}

static struct drift_event *close_block(struct drift *drift)
{
    /* What is under suspicion must not become the new normal. */
    if (drift->gradual.evidence < CONVINCING / 3 || drift->gradual.count > 10 * SETTLING)
        follow(drift);
    if (drift->count >= SETTLING) {
        weigh(drift, &drift->sudden, 0.6);
        weigh(drift, &drift->gradual, 0.25);
    }
    drift->block = (struct error_block){0};
    if (drift->sudden.evidence > CONVINCING)
        return conclude(drift, drift->sudden);
    return drift->gradual.evidence > CONVINCING ? conclude(drift, drift->gradual) : NULL;
}

struct drift_event *drift_observe(struct drift *drift, double error, double negligible)
{
    double bar = greater(drift->bar, negligible);
    bool passes = error > drift->bar, telling = error > bar;
    drift->block.passes += passes;
    drift->block.telling += telling;
    double counted = drift->bar > 0 ? lesser(error, 100 * bar) : error;
    drift->block.sum += counted;
    drift->block.squares += square(counted);
    return ++drift->block.count < BLOCK ? NULL : close_block(drift);
}
