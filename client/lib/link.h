/* MessagePack-RPC over a channel: what the typed calls need beyond the public header. */
#pragma once

#include "client/learnd.h"
#include "client/lib/channel.h"
#include "proto/frame.h"

struct learnd_link {
    struct channel channel;
    struct buffer request;
    msgpack_packer packer; /* into `request` */
    uint32_t next_id;
    size_t unanswered;
    struct frame frame; /* of the reply that is arriving */
    msgpack_zone zone;
    msgpack_object reply;
    bool broken;
    struct error breakage;
};

/* As learnd_call, for a request whose last bytes are `tail`, which is not copied. */
const msgpack_object *link_call(struct learnd_link *link, struct text tail,
                                struct learnd_error *error);

/* These hand an error to the user, and are false. */
bool link_report(const struct error *cause, struct learnd_error *error);
bool link_report_map(const msgpack_object *code_and_message, struct learnd_error *error);
