/* Listening sockets, TCP and Unix. */
#pragma once

#include "proto/address.h"

#include <uv.h>

union stream {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
};

/* Those of one protocol. */
struct listeners {
    uv_loop_t *loop;
    const char *activity; /* for the log: "listening on" */
    bool (*accept)(struct listeners *listeners, uv_stream_t *listener); /* false to try later */
    struct listener *all;
};

/* Listens on each of them, and logs it. */
bool listeners_open(struct listeners *listeners, const struct addresses *addresses,
                    struct error *error);

/* The same for a socket that is listening already, which it takes over. */
bool listeners_adopt(struct listeners *listeners, int descriptor, struct error *error);

void listeners_close(struct listeners *listeners);
