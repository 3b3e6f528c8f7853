/* TLS for HTTP: carries bytes between a client's socket and one of a pair, whose other end the
 * library has. The library's own TLS is GnuTLS, and would need every rule of ours a second time.
 *
 * A side is read only while nothing waits to be written onward, so each holds back the other. */
#pragma once

#include "daemon/net/server.h"

struct relay_plan {
    struct server *server;
    const struct address *peer;
    uv_stream_t *socket; /* its `data` becomes the relay's */
    SSL_CTX *context;
    void (*on_ended)(uv_stream_t *socket); /* it is to close the socket */
};

/* Gives the library's end of the pair in `plain`. NULL if memory or descriptors ran out. */
struct relay *relay_start(const struct relay_plan *plan, int *plain);

/* At once, whatever is unsent. It also ends by itself, soon after the library has closed. */
void relay_end(struct relay *relay);

/* Once it has ended, and the client's socket is closed. */
void relay_free(struct relay *relay);
