/* One request on its way to its reply: decoded, called, saved and encoded.
 *
 * While any of that waits, the library has the connection suspended and does not look at it. So a
 * client that vanishes is noticed only when its reply is sent, and no exchange ends mid-call. */
#pragma once

#include "daemon/http/client.h"
#include "daemon/http/translate.h"
#include "daemon/http/writing.h"

/* What a request's body is taken as. */
enum content { CONTENT_NONE, CONTENT_JSON, CONTENT_LINES, CONTENT_FORM };

enum stage {
    STAGE_RECEIVING,
    STAGE_DECODING,
    STAGE_CALLING,
    STAGE_SAVING,
    STAGE_ENCODING,
    STAGE_READY,
};

struct exchange {
    struct exchange *prev, *next; /* while it is runnable */
    struct http *http;
    struct client *client;
    struct MHD_Connection *connection;
    const struct route *route;
    enum content content;
    enum stage stage;
    bool suspended;
    bool failed; /* see call.error */
    bool wrong_verb;

    size_t received, most_received; /* of the body; beyond that, the client is cut off */
    struct buffer body;             /* of the request, and later of the reply */
    struct text method;
    struct params params;
    struct writing writing; /* in place of those two, for lines */
    struct call call;
    struct waiter waiter;
    struct errand translation;
    size_t most_memory; /* a copy for the translator, since the policy may change */
};

struct exchange *exchange_new(struct client *client, struct MHD_Connection *connection);
void exchange_free(struct exchange *exchange);

/* NULL if it is absent. */
static inline const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

/* Calls the method with the body. Unless it is ready at once, the library asks again when it is. */
void exchange_call(struct exchange *exchange, struct text method);

/* The same for a body of lines. */
void exchange_write(struct exchange *exchange);

/* Waits no longer for the disk. False if it is still at work, which nothing interrupts. */
bool exchange_abandon(struct exchange *exchange);

void exchanges_take_turns(struct http *http);
