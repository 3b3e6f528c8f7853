/* Listening sockets, TCP and Unix. */
#pragma once

#include "daemon/net/server.h"
#include "proto/address.h"

/* Listens on each of them, and logs it. */
bool listeners_open(struct server *server, const struct addresses *addresses, struct error *error);
void listeners_close(struct server *server);
