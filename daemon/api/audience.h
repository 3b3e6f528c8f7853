/* Those who follow what happens to models. Nothing waits for them: one that has no room for an
 * event misses it, and is told how much it missed. */
#pragma once

#include "proto/buffer.h"
#include "proto/limits.h"

#include <stdint.h>

enum event { EVENT_PREDICTION, EVENT_DRIFT, EVENT_ANOMALY, EVENTS };

#define EVENT_BIT(event) (1U << (event))

struct follower {
    struct follower *prev, *next;           /* NULL unless it is in the audience */
    char model[LIMIT_MODEL_NAME_BYTES + 1]; /* a name, or a prefix and then a star */
    unsigned events;
    double threshold; /* of novelty or surprise, above which a sample is an anomaly */
    uint64_t missed;  /* samples that went by since it last had room */

    /* Its protocol's. Neither may run a call, or change the audience. */
    bool (*has_room)(struct follower *follower);
    void (*hear)(struct follower *follower, struct text event); /* a MessagePack map */
};

struct audience {
    struct follower *followers;
    struct buffer event;
};

/* Each does nothing if it is so already. */
void audience_join(struct audience *audience, struct follower *follower);
void audience_leave(struct audience *audience, struct follower *follower);

/* For when a follower has room again: it hears what it missed, if anything. */
void audience_catch_up(struct audience *audience, struct follower *follower);
