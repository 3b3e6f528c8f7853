/* Decodes the daemon's replies and events. */
#pragma once

#include "client/lib/channel.h"
#include "proto/frame.h"

/* The message lasts until the next one is decoded, or the channel is used. */
struct inbox {
    struct frame frame; /* of the message that is arriving */
    msgpack_zone zone;
    uint32_t id;
    const msgpack_object *result, *refusal; /* of a reply; one of them is NULL */
    const msgpack_object *event;            /* NULL for a reply */
};

/* Each takes the first message of its kind from the channel, if it is whole, and discards those of
 * the other kind before it. Neither waits. */
enum frame_state inbox_take_reply(struct inbox *inbox, struct channel *channel,
                                  struct error *error);
enum frame_state inbox_take_event(struct inbox *inbox, struct channel *channel,
                                  struct error *error);

/* Whether the unread replies, which stay so, end in nonsense or in the reason for hanging up. */
bool inbox_find_last_words(struct inbox *inbox, const struct channel *channel, struct error *error);
