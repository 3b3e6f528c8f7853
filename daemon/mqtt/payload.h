/* From the JSON of one message to flat records. docs/mqtt.md lists the shapes that it takes. */
#pragma once

#include "daemon/feed/delivery.h"

enum { PAYLOAD_MOST_BYTES = 1 << 20 };

/* It starts as zero, and serves one message after another. */
struct payload {
    struct text topic;
    struct buffer packed; /* for each record, [time or nil, values] or what is wrong with it */
    struct text unread;
    msgpack_zone *zone;
};

/* `topic` must stay where it is while the records are in use. After a failure there are none. */
bool payload_read(struct payload *payload, const char *topic, struct text json,
                  struct error *error);

static inline bool payload_has_more(const struct payload *payload)
{
    return payload->unread.size > 0;
}

/* The record lasts until the next is asked for. A bad one is passed; one for which there is no
 * memory is not. */
bool payload_next(struct payload *payload, struct flat_record *record, struct error *error);

void payload_free(struct payload *payload);
