/* What a model keeps for its place in a plant, beside what it has learnt. It stays with the model's
 * name when that is restored or replaced, and no copy gets it. */
#pragma once

#include "daemon/learn/records/monitor.h"
#include "daemon/learn/records/readings.h"
#include "daemon/learn/records/repeats.h"

struct station {
    struct repeats repeats;
    struct readings readings; /* with the option window */
    struct monitor monitor;   /* with the option alarm */
    struct {
        uint64_t paused;
        uint64_t gated,
            unmatched; /* labels that were not learnt: for `when` or a pause; without readings */
    } state;
};

/* The model's, made if need be. NULL if memory ran out. */
struct station *station_of(struct model *model);

static inline bool station_is_paused(const struct station *station)
{
    return station && station->state.paused;
}

/* Its shift is 0 unless it is raised. */
struct alarm station_alarm(const struct model *model);

/* Drops what will have lost its meaning once the model has this wiring. */
void station_rewire(struct model *model, const struct wiring *wiring);

void station_archive(struct model *model, struct archive *archive);
void station_free(struct station *station);
