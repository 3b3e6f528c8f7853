/* Polls a copy of a socket. libmosquitto closes its own without warning, which libuv cannot bear.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct poller {
    uv_poll_t poll; /* its data is the owner */
    int socket, events;
};

/* NULL if memory or descriptors ran out. */
struct poller *poller_new(uv_loop_t *loop, int socket, void *owner);

void poller_for(struct poller *poller, int events, uv_poll_cb on_event);

/* While it is corked, small writes share their packets. */
void poller_cork(const struct poller *poller, bool corked);

/* Throws away some of what has come. False at the end. */
bool poller_discard(const struct poller *poller);

void poller_free(struct poller *poller);
