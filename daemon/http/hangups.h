/* Tells libmicrohttpd again of clients that have hung up.
 *
 * Its epoll is edge-triggered, and it takes a short read to mean that there is nothing more. So it
 * misses an end that came together with the last bytes, and would keep the connection until it
 * timed out. Shutting the ended side once more changes nothing, but gives it a new edge. */
#pragma once

#include <stdbool.h>

struct hangups {
    int epoll;
};

bool hangups_open(struct hangups *hangups);
void hangups_close(struct hangups *hangups);

/* Until the socket is closed. If this fails, the timeout is still there. */
void hangups_watch(const struct hangups *hangups, int socket);

void hangups_repeat(const struct hangups *hangups);
