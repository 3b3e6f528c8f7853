/* What a model keeps for its place in a plant, beside what it has learnt. It stays with the model's
 * name when that is restored or replaced, and no copy gets it. */
#pragma once

#include "daemon/learn/records/repeats.h"

struct model;

struct station {
    struct repeats repeats;
    struct {
        uint64_t paused;
    } state;
};

/* The model's, made if need be. NULL if memory ran out. */
struct station *station_of(struct model *model);

static inline bool station_is_paused(const struct station *station)
{
    return station && station->state.paused;
}

void station_archive(struct model *model, struct archive *archive);
void station_free(struct station *station);
