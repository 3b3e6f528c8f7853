/* MessagePack-RPC over a channel: what the typed calls need beyond the public header. */
#pragma once

#include "client/learnd.h"
#include "client/lib/login.h"
#include "client/lib/numbering.h"
#include "client/lib/outbox.h"
#include "client/lib/redial.h"

enum link_state {
    LINK_UP,
    LINK_LOST,   /* the daemon hung up; what is unanswered may yet be sent again */
    LINK_BROKEN, /* what is unanswered stays so; the next request starts afresh */
};

struct learnd_link {
    struct channel channel;
    struct login login;
    struct redial redial;
    struct numbering numbering;
    struct buffer request;
    msgpack_packer packer; /* into `request` */
    bool repeatable;       /* of `request` */
    uint32_t next_id;
    struct outbox outbox;
    struct inbox inbox;
    enum link_state state;
    bool refused_a_copy; /* the latest call was resent, and the daemon's error is for that copy */
    struct error breakage;
};

/* As learnd_call, for a request whose last bytes are `tail`, which is not copied. */
const msgpack_object *link_call(struct learnd_link *link, struct text tail,
                                struct learnd_error *error);

/* Between calls: if the connection is lost, tries just once for another. */
bool link_revive(struct learnd_link *link, struct learnd_error *error);

/* These hand an error to the user, and are false. */
bool link_report(const struct error *cause, struct learnd_error *error);
bool link_report_map(const msgpack_object *code_and_message, struct learnd_error *error);

static inline bool link_failed_with(const struct learnd_error *error, enum error_code code)
{
    return strcmp(error->code, error_word(code)) == 0;
}
