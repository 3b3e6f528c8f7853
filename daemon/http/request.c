#include "daemon/http/request.h"

#include "daemon/http/assets.h"
#include "daemon/http/guard.h"
#include "daemon/http/reply.h"

static const char *header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static bool admit(struct exchange *exchange, const char *path, const char *verb)
{
    struct error *error = &exchange->call.error;
    const struct token *tokens = exchange->http->service->policy->tokens;
    struct claims claims = {header(exchange, "Host"), header(exchange, "Origin"),
                            header(exchange, "Sec-Fetch-Site"), header(exchange, "Sec-Fetch-Dest"),
                            header(exchange, "Authorization")};
    if (asset_find(path)) {
        exchange->route = ROUTE_ASSET;
        return true;
    }
    if (strncmp(path, "/v1/", 4) != 0 || strcmp(verb, "POST") != 0)
        return FAIL(error, ERROR_UNKNOWN_METHOD, "a call is POST /v1/METHOD");
    exchange->method = text_of(path + 4);
    if (!guard_check_site(&claims, tokens, error) ||
        !(exchange->call.grant = guard_grant(&claims, tokens, error)))
        return false;
    client_recognise(client_of(exchange->connection));
    return true;
}

enum MHD_Result request_on_progress(void *http, struct MHD_Connection *connection, const char *path,
                                    const char *verb, const char *version, const char *piece,
                                    size_t *piece_size, void **slot)
{
    (void)version;
    struct exchange *exchange = *slot;
    if (!exchange) {
        if (!(*slot = exchange = exchange_new(http, connection)))
            return MHD_NO;
        exchange->failed = !admit(exchange, path, verb);
        return MHD_YES;
    }
    if (*piece_size > 0) {
        exchange->received += *piece_size;
        if (!exchange->failed)
            buffer_append(&exchange->body, piece, *piece_size);
        *piece_size = 0;
        return exchange->received > LIMIT_MESSAGE_BYTES || exchange->body.failed ? MHD_NO : MHD_YES;
    }
    if (exchange->route == ROUTE_ASSET)
        return reply_constant(connection, MHD_HTTP_OK, asset_find(path)->type,
                              asset_find(path)->bytes);
    if (exchange->stage == STAGE_RECEIVING) {
        exchange->stage = STAGE_DECODING;
        exchange_advance(exchange);
    }
    if (exchange->stage != STAGE_READY)
        return MHD_YES;
    return exchange->failed ? reply_error(connection, 0, &exchange->call.error)
                            : reply_buffer(connection, MHD_HTTP_OK, REPLY_JSON, &exchange->body);
}

void request_on_end(void *http, struct MHD_Connection *connection, void **exchange,
                    enum MHD_RequestTerminationCode reason)
{
    (void)http, (void)connection, (void)reason;
    if (*exchange)
        exchange_free(*exchange);
    *exchange = NULL;
}
