/* Paces the attempts to reconnect: at growing intervals, until the link's timeout has passed. */
#pragma once

#include "client/learnd.h"

struct redial {
    learnd_notice notice;
    void *context;
    int64_t deadline_ms; /* 0 unless an outage is on */
    int pause_ms;
};

/* Does nothing if one is on already. */
void redial_begin_outage(struct redial *plan, int timeout_ms, const char *cause);

int redial_longer_pause(int pause_ms);

/* Waits until the next attempt is due, and gives the time left for it: 0 means give up. */
int redial_pause(struct redial *plan);

/* Only a reply ends an outage: a peer that accepts and hangs up must not be tried for ever. */
static inline void redial_end_outage(struct redial *plan)
{
    plan->deadline_ms = 0;
}
