/* HTTP, by libmicrohttpd on the daemon's own loop.
 *
 * Sockets are accepted here, under the rules of every listener, and then handed to the library.
 * It is started for the first client, and runs only when one of them has something for it. */
#pragma once

#include "daemon/net/server.h"

#include <microhttpd.h>

struct http {
    struct listeners listeners; /* open or adopt them after http_start */
    struct server *server;
    struct service *service;
    struct MHD_Daemon *library;
    struct clerk translator; /* of long messages, which would hold up the loop */

    struct client *arriving;          /* while it is being handed over */
    struct client *strangers, *known; /* by their latest request, oldest first */
    size_t client_count, stranger_count, descriptors;
    struct exchange *exchanges, *runnable;

    uv_poll_t events;
    uv_timer_t timeout, patience;
    uv_idle_t turns;
    unsigned handles; /* that are open */
    bool stopping, out_of_patience;
};

void http_start(struct http *http, struct server *server);

/* Finishes the calls under way and sends their replies, then releases the server. */
void http_stop(struct http *http);

/* False if the library cannot be started. */
bool http_prepare(struct http *http);

/* Has the library and the runnable exchanges run in the next round of the loop. */
void http_stir(struct http *http);
