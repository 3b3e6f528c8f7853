/* Opens a channel again after it was lost, at growing intervals, until its timeout has passed. */
#pragma once

#include "client/learnd.h"
#include "client/lib/channel.h"

struct redial {
    char *address;
    learnd_notice notice;
    void *context;
    int64_t deadline_ms; /* 0 unless an outage is on */
    int pause_ms;
};

/* `cause` says how the channel was lost; after a failure, also why it stays so. */
bool redial(struct redial *plan, struct channel *channel, struct error *cause);

/* Only a reply ends an outage: a peer that accepts and hangs up must not be tried for ever. */
static inline void redial_end_outage(struct redial *plan)
{
    plan->deadline_ms = 0;
}
