/* Listening sockets, TCP and Unix. */
#pragma once

#include "daemon/net/server.h"

/* Listens on all that `address` stands for, and logs each. */
bool listeners_open(struct server *server, const char *address, struct error *error);
void listeners_close(struct server *server);
