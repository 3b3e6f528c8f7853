/* The public header's interests and events, to and from MessagePack. */
#pragma once

#include "client/learnd.h"
#include "proto/pack.h"

/* The arguments of `subscribe`. */
void events_pack_interest(struct buffer *out, const struct learnd_interest *interest);

/* One that the daemon did not send. */
struct learnd_event events_local(enum learnd_event_kind kind);

/* Text is copied into `zone`; false if that fails. */
bool events_unpack(const msgpack_object *fields, msgpack_zone *zone, struct learnd_event *event);
