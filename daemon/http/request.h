/* The library's callbacks for a request: its headers, each piece of its body, and its end. */
#pragma once

#include "daemon/http/exchange.h"

enum MHD_Result request_on_progress(void *http, struct MHD_Connection *connection, const char *path,
                                    const char *verb, const char *version, const char *piece,
                                    size_t *piece_size, void **exchange);
void request_on_end(void *http, struct MHD_Connection *connection, void **exchange,
                    enum MHD_RequestTerminationCode reason);
