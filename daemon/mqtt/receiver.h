/* Receives messages, and acknowledges each only once what it taught is on disk.
 *
 * libmosquitto queues a message's acknowledgement before it shows the message, and can write only
 * its whole queue. So nothing at all is written while any acknowledgement is owed. From time to
 * time the receiver settles: it stops reading, empties its inbox, waits for the commit, and writes.
 * If a commit keeps failing, the broker hears nothing, hangs up, and keeps the messages. */
#pragma once

#include "daemon/mqtt/inbox.h"
#include "daemon/mqtt/pace.h"
#include "daemon/mqtt/session.h"

struct receiver {
    struct service *service;
    struct mqtt_tally *tally;
    void (*on_closed)(struct receiver *receiver);

    const struct session *session;
    struct link link;
    struct pace pace;
    struct inbox inbox;
    enum inbox_state state;
    bool settling, stopping;

    uv_check_t round_end;
    uv_idle_t spin; /* keeps the loop from sleeping before the end of the round */
    uv_timer_t pause, silence;
};

/* Set the first three members, and leave the rest zero. `publisher` may be NULL. */
void receiver_open(struct receiver *receiver, uv_loop_t *loop, const struct mqtt_config *config,
                   const struct session *session, struct publisher *publisher);

/* Settles first, unless that would mean waiting for a fault to pass. */
void receiver_close(struct receiver *receiver);
