/* Who may have a connection.
 *
 * A client is a stranger until it has finished the handshake and shown a token, where those are
 * needed. Strangers have a deadline, and the oldest gives up its place when there is no other. */
#pragma once

#include "daemon/net/connection.h"

enum { INTRODUCTION_SECONDS = 10 };

/* False if there was no memory even to accept it. */
bool admission_accept(struct listeners *listeners, uv_stream_t *listener);
bool admission_accept_lines(struct listeners *listeners, uv_stream_t *listener);

/* Finds a TCP client's address, and whether `allow` lets it in. */
bool admission_allows(struct server *server, const uv_tcp_t *socket, struct address *peer);

/* How many strangers there may be at once. */
size_t admission_most_strangers(const struct policy *policy);

/* Takes a stranger off the list once it is known. */
void admission_review(struct connection *connection);

/* Ends a connection that has lost its right to be there. */
void admission_reconsider(struct connection *connection);

/* For a call that failed while the client had no valid token. */
void admission_note_failure(struct connection *connection, const struct error *error);
