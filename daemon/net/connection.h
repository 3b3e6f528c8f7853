/* One client. Its calls run one at a time, in the order sent.
 *
 * It reads only when it has no call under way and few replies unsent, so a client that does not
 * read, or sends faster than its model learns, is held back by TCP. The reply to a change is held
 * until that change is on disk. It ends by sending every reply, shutting down, and reading to the
 * end; only a client that outstays a deadline is cut off. */
#pragma once

#include "daemon/net/server.h"

/* False if there was no memory even to accept it. */
bool connection_accept(struct server *server, uv_stream_t *listener);

/* Gives each runnable connection one turn. */
void connections_take_turns(struct server *server);

/* Sends the replies that waited for this commit. */
void connections_release(struct server *server, uint64_t commit);

/* Has every connection finish its call under way, and end. */
void connections_wind_down(struct server *server);
