/* Who may have an HTTP connection.
 *
 * HTTP's clients count against max_connections, and may take half of it. When there is no room, the
 * oldest stranger gives up its place, or else the client that has been idle longest. */
#pragma once

#include "daemon/net/listener.h"

/* False if there was no memory even to accept it. */
bool door_accept(struct listeners *listeners, uv_stream_t *listener);
