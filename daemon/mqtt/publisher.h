/* Publishes predictions to PREFIX/MODEL, and events to PREFIX/MODEL/EVENT, as JSON.
 *
 * It has a connection of its own, since on the one that receives, nothing can be written ahead of
 * the acknowledgements that wait for a commit. Nothing waits for it: what does not fit in its
 * queue is dropped, and counted. */
#pragma once

#include "daemon/api/service.h"
#include "daemon/mqtt/link.h"
#include "daemon/mqtt/tally.h"

#include <msgpack.h>

struct publisher {
    struct service *service;
    struct mqtt_tally *tally;
    void (*on_closed)(struct publisher *publisher);

    struct link link;
    char client_id[MQTT_TEXT_SIZE + sizeof "out"];
    struct follower follower;
    struct buffer queue; /* its kind, a topic, NUL, JSON, NUL, and so on, from `next` */
    size_t next;
    size_t in_flight; /* in the library's hands */
    msgpack_zone *zone;
};

/* Set the first three members, and leave the rest zero. */
void publisher_open(struct publisher *publisher, uv_loop_t *loop, const struct mqtt_config *config,
                    const char *client_id);

/* Takes the result of a `record` call. That of a duplicate has no prediction, and is passed over.
 */
void publisher_predict(struct publisher *publisher, struct text result);

void publisher_close(struct publisher *publisher);
