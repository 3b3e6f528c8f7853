/* One request on its way to its reply: decoded, called, saved and encoded.
 *
 * While any of that waits, the library has the connection suspended and does not look at it. So a
 * client that vanishes is noticed only when its reply is sent, and no exchange ends mid-call. */
#pragma once

#include "daemon/http/client.h"

enum stage {
    STAGE_RECEIVING,
    STAGE_DECODING,
    STAGE_DECODED,
    STAGE_CALLING,
    STAGE_SAVING,
    STAGE_ENCODING,
    STAGE_ENCODED,
    STAGE_READY, /* see `failed` */
};

struct exchange {
    struct exchange *prev, *next, *prev_runnable, *next_runnable;
    struct http *http;
    struct MHD_Connection *connection;
    enum stage stage;
    bool suspended;
    bool failed;     /* see call.error */
    unsigned status; /* of a failure, unless its code is to say */

    enum { ROUTE_CALL, ROUTE_METRICS, ROUTE_HEALTH, ROUTE_ASSET } route;
    struct text method;
    size_t received;
    struct buffer body; /* of the request, and later of the reply */
    struct buffer packed;
    msgpack_zone *zone;
    msgpack_object params;

    struct call call;
    struct errand translation;
    struct waiter waiter;
};

struct exchange *exchange_new(struct http *http, struct MHD_Connection *connection);
void exchange_free(struct exchange *exchange);

/* Takes it as far as it can go in one turn. */
void exchange_advance(struct exchange *exchange);

void exchanges_take_turns(struct http *http);

/* Cuts off their clients, and waits no longer for the disk. */
void exchanges_abandon(struct http *http);
