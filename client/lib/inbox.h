/* Decodes the daemon's replies. */
#pragma once

#include "client/lib/channel.h"
#include "proto/frame.h"

/* The reply lasts until the next one is decoded, or the channel is used. */
struct inbox {
    struct frame frame; /* of the reply that is arriving */
    msgpack_zone zone;
    uint32_t id;
    const msgpack_object *result, *refusal; /* one of them is NULL */
};

/* Takes the first reply from the channel, if it is whole. It does not wait. */
enum frame_state inbox_take(struct inbox *inbox, struct channel *channel, struct error *error);

/* Whether the unread replies, which stay so, end in nonsense or in the reason for hanging up. */
bool inbox_find_last_words(struct inbox *inbox, const struct channel *channel, struct error *error);
