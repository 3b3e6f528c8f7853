/* Moves bytes between a connection's buffers and its socket, through TLS if it has that. */
#pragma once

#include "daemon/net/connection.h"

void wire_set_reading(struct connection *connection, bool reading);

/* Starts to send `ready`, unless a write is under way. */
void wire_send(struct connection *connection);

/* Tells the client that nothing more will come. Call it again as long as the state is OPEN. */
void wire_shut(struct connection *connection);
