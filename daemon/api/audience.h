/* Those who follow what happens to models. Nothing waits for them: one that has no room for an
 * event misses it, and is told how much it missed. */
#pragma once

#include "proto/buffer.h"
#include "proto/limits.h"

#include <stdint.h>

enum event { EVENT_PREDICTION, EVENT_DRIFT, EVENT_ANOMALY, EVENT_ALARM, EVENTS };

#define EVENT_BIT(event) (1U << (event))
#define EVENTS_OF_SAMPLES (EVENT_BIT(EVENT_PREDICTION) | EVENT_BIT(EVENT_ANOMALY))

extern const char *const event_names[EVENTS];

struct follower {
    struct follower *prev, *next;           /* NULL unless it is in the audience */
    struct follower *also;                  /* in a gathering */
    char model[LIMIT_MODEL_NAME_BYTES + 1]; /* a name, or a prefix and then a star */
    unsigned events;
    double threshold; /* of novelty or surprise, above which a sample is an anomaly */
    uint64_t missed;  /* samples that went by since it last had room */

    /* Its protocol's. Neither may run a call, or change the audience. */
    bool (*has_room)(struct follower *follower);
    void (*hear)(struct follower *follower, struct text event); /* a MessagePack map */
};

enum { AUDIENCE_ROWS = 1024 };

struct audience {
    struct follower *of_names[AUDIENCE_ROWS]; /* by the name's hash */
    struct follower *of_prefixes;
    size_t count;
    struct buffer event; /* the latest */
};

/* One model's followers, until the loop goes on. */
struct gathering {
    struct audience *audience;
    struct follower *followers;
    unsigned events; /* that any of them wants */
};

/* Each does nothing if it is so already. */
void audience_join(struct audience *audience, struct follower *follower);
void audience_leave(struct audience *audience, struct follower *follower);

/* For when a follower has room again: it hears what it missed, if anything. */
void audience_catch_up(struct follower *follower);

/* Those who have no room now miss that many samples, at no further cost. */
struct gathering audience_gather(struct audience *audience, const char *model, uint64_t samples);

/* Starts an event, for the caller to add that many entries to. */
struct buffer *audience_begin(struct audience *audience, enum event event, const char *model,
                              int64_t time, size_t fields);

/* Whether the follower had room for that event. */
bool audience_tell(struct audience *audience, struct follower *follower);
