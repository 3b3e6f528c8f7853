/* The library's callbacks for a request: its headers, each piece of its body, and its end.
 *
 * A client may not read its refusal until it has sent all of its body, so that is taken in and
 * thrown away. If it is too long for that, the refusal goes at once and the connection ends. */
#pragma once

#include "daemon/http/exchange.h"

enum MHD_Result request_on_progress(void *unused, struct MHD_Connection *connection,
                                    const char *path, const char *verb, const char *version,
                                    const char *piece, size_t *piece_size, void **exchange);
void request_on_end(void *unused, struct MHD_Connection *connection, void **exchange,
                    enum MHD_RequestTerminationCode reason);
