/* The listeners, and what their connections share: turns on the loop and news of commits. */
#pragma once

#include "daemon/api/call.h"

union stream {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
};

struct server {
    uv_loop_t *loop;
    struct service *service;
    struct listener *listeners;

    struct connection *all;
    struct connection *runnable;  /* they have work left, and wait for their next turn */
    struct connection *holding;   /* they have replies that wait for a commit */
    struct connection *strangers; /* oldest first; see admission.h */
    size_t connection_count;      /* with those that are closed but not yet freed */
    size_t open_count, stranger_count, most_connections;

    uv_idle_t turns;
    uv_check_t round_end;
    uint64_t round;       /* of the loop */
    uint64_t quiet_until; /* no warning about clients is logged before this time */
    size_t warnings_left_out;
    uint64_t shed_at; /* when stalled clients were last looked for */
    bool stopping;

    char records[128 << 10]; /* of TLS, from being read to being decrypted */
};

void server_start(struct server *server, uv_loop_t *loop, struct service *service);

/* Finishes the calls under way and sends their replies, then stops the service. */
void server_stop(struct server *server);

/* For connections. */
void server_run_turns(struct server *server);
void server_connection_closed(struct server *server);
