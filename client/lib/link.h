/* MessagePack-RPC over a channel: what the typed calls need beyond the public header. */
#pragma once

#include "client/learnd.h"
#include "client/lib/channel.h"
#include "client/lib/numbering.h"
#include "client/lib/outbox.h"
#include "client/lib/redial.h"
#include "proto/frame.h"

enum link_state {
    LINK_UP,
    LINK_LOST,   /* the daemon hung up; what is unanswered may yet be sent again */
    LINK_BROKEN, /* what is unanswered stays so; the next request starts afresh */
};

struct learnd_link {
    struct channel channel;
    struct redial redial;
    struct numbering numbering;
    struct buffer request;
    msgpack_packer packer; /* into `request` */
    bool repeatable;       /* of `request` */
    uint32_t next_id;
    struct outbox outbox;
    struct frame frame; /* of the reply that is arriving */
    msgpack_zone zone;
    msgpack_object reply;
    enum link_state state;
    bool in_doubt; /* the latest call was resent or left unanswered: an error proves nothing */
    struct error breakage;
};

/* As learnd_call, for a request whose last bytes are `tail`, which is not copied. */
const msgpack_object *link_call(struct learnd_link *link, struct text tail,
                                struct learnd_error *error);

/* After a call failed with `seq_gap`: the number that the daemon expects. */
uint64_t link_expected_seq(const struct learnd_link *link);

/* These hand an error to the user, and are false. */
bool link_report(const struct error *cause, struct learnd_error *error);
bool link_report_map(const msgpack_object *code_and_message, struct learnd_error *error);
