/* Takes a flat record, such as a line of InfluxDB's protocol, to each model that it is for.
 *
 * It only begins the `record` calls. Whoever read the record runs them, as it would any other:
 *
 *     delivery_begin(&delivery, &record);
 *     while (delivery_next(&delivery, call) != DELIVERY_OVER) ...
 */
#pragma once

#include "daemon/api/call.h"

/* All that it points to stays where it is until the delivery is over. */
struct flat_record {
    struct text stream;        /* the measurement or the topic */
    msgpack_object_map values; /* tags and fields alike; any order */
    bool has_time;
    int64_t time; /* in nanoseconds since 1970 */
};

/* It starts as zero, and serves one record after another. */
struct delivery {
    bool wants_predictions; /* each call's result then has one; see `record` in docs/protocol.md */
    struct text model;      /* of the latest call */

    struct flat_record record;
    bool planned;
    struct buffer plan; /* see plan.h; what is from `next` on is still to be visited */
    size_t latest, next;
    msgpack_object params, map;
    msgpack_object_kv pairs[5];
    struct buffer packed;
};

enum delivery_step {
    DELIVERY_BEGUN,   /* the call is ready to run */
    DELIVERY_REFUSED, /* the call has its error */
    DELIVERY_OVER,
};

void delivery_begin(struct delivery *delivery, const struct flat_record *record);

/* The first step is never DELIVERY_OVER: a record that is for no model is refused. */
enum delivery_step delivery_next(struct delivery *delivery, struct call *call);

/* Whether a call failed through no fault of its record's, as on a full disk. A sender that cannot
 * be told so must be kept waiting, and the call repeated after a pause. */
bool delivery_should_repeat(const struct call *call);

/* Has the next step be the latest one again. */
void delivery_repeat(struct delivery *delivery);

/* Leaves it as good as new, but for `wants_predictions`. */
void delivery_free(struct delivery *delivery);
