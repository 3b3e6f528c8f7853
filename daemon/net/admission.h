/* Who may have a connection.
 *
 * A client is a stranger until it has finished the handshake and shown a token, where those are
 * needed. Strangers have a deadline, and the oldest gives up its place when there is no other. */
#pragma once

#include "daemon/net/connection.h"

/* False if there was no memory even to accept it. */
bool admission_accept(struct server *server, uv_stream_t *listener);

/* Takes a stranger off the list once it is known. */
void admission_review(struct connection *connection);

/* For a call that failed while the client had no valid token. */
void admission_note_failure(struct connection *connection, const struct error *error);
