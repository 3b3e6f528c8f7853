/* The listeners, and what their connections share: turns on the loop and news of commits. */
#pragma once

#include "daemon/api/call.h"
#include "daemon/net/listener.h"

enum { TURN_NS = 250000 }; /* about how long one client may have the loop to itself */

struct server {
    uv_loop_t *loop;
    struct service *service;
    struct listeners listeners, line_listeners;

    struct connection *all;
    struct connection *runnable;  /* they have work left, and wait for their next turn */
    struct connection *holding;   /* they have replies that wait for a commit */
    struct connection *strangers; /* oldest first; see admission.h */
    size_t holds;                 /* see server_hold */
    size_t open_count, stranger_count, most_connections;

    uv_idle_t turns;
    uv_check_t round_end;
    uint64_t round;   /* of the loop */
    uint64_t shed_at; /* when stalled clients were last looked for */
    bool stopping;

    char records[128 << 10]; /* of TLS, from being read to being decrypted */
};

void server_start(struct server *server, uv_loop_t *loop, struct service *service);

/* Follows a change of policy, and ends the connections that it would not have let in. */
void server_reconsider(struct server *server);

/* Finishes the calls under way and sends their replies, then stops the service. */
void server_stop(struct server *server);

/* The service does not stop while anything that may call it holds the server: a connection that
 * is not yet freed, or another protocol. */
void server_hold(struct server *server);
void server_release(struct server *server);

/* Logs it with the client's address. `what` is a string literal. */
void server_warn(const struct address *peer, const char *what, const struct error *error);

/* For connections. */
void server_run_turns(struct server *server);
