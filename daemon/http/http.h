/* HTTP, by libmicrohttpd on the daemon's own loop.
 *
 * Sockets are accepted here, under the rules of every listener, and then handed to the library.
 * It is started for the first client, and runs only when one of them has something for it. */
#pragma once

#include "daemon/http/hangups.h"
#include "daemon/net/server.h"

#include <microhttpd.h>

enum {
    HTTP_BUFFER_BYTES = 32 << 10, /* the library's, for each client; headers must fit it */
    HTTP_IDLE_SECONDS = 120,      /* between requests */
    HTTP_STALL_SECONDS = 20,      /* within a request or a reply */
};

struct clients {
    struct client *oldest; /* by its latest request */
    size_t count;
};

struct http {
    struct listeners listeners; /* open or adopt them after http_start */
    struct server *server;
    const struct mqtt *mqtt; /* for the metrics */
    struct service *service;
    struct MHD_Daemon *library;
    struct hangups hangups;
    struct clerk translator; /* of long messages, which would hold up the loop */

    struct client *arriving; /* while it is being handed over */
    struct clients strangers, known, leaving;
    size_t descriptors; /* of them all */
    struct exchange *runnable;
    uint64_t refusals; /* for want of a token, or of the right origin */

    uv_poll_t events;
    uv_timer_t timeout, afterwards;
    uv_idle_t turns;
    unsigned open_handles;
    bool stopping;
};

void http_start(struct http *http, struct server *server);

/* Finishes the calls under way and sends their replies, then releases the server. */
void http_stop(struct http *http);

/* For clients and exchanges. False if the library cannot be started. */
bool http_prepare(struct http *http);

/* Lets the library do what it can. Not from within its callbacks. */
void http_run(struct http *http);

/* Has that done in the next round of the loop, after a turn for each runnable exchange. */
void http_stir(struct http *http);

static inline size_t http_client_count(const struct http *http)
{
    return http->strangers.count + http->known.count + http->leaving.count;
}
