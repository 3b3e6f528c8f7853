#include "daemon/http/routes.h"

#include "daemon/http/assets.h"
#include "daemon/http/guard.h"
#include "daemon/http/metrics.h"
#include "daemon/http/reply.h"

#define CALLS "/v1/"

static enum route route_of(const char *path)
{
    if (strncmp(path, CALLS, strlen(CALLS)) == 0)
        return ROUTE_CALL;
    if (strcmp(path, "/metrics") == 0)
        return ROUTE_METRICS;
    if (strcmp(path, "/healthz") == 0)
        return ROUTE_HEALTH;
    return asset_find(path) ? ROUTE_ASSET : ROUTE_NONE;
}

static struct claims claims_of(const struct exchange *exchange)
{
    return (struct claims){.host = exchange_header(exchange, "Host"),
                           .origin = exchange_header(exchange, "Origin"),
                           .fetch_site = exchange_header(exchange, "Sec-Fetch-Site"),
                           .fetch_dest = exchange_header(exchange, "Sec-Fetch-Dest"),
                           .authorization = exchange_header(exchange, "Authorization")};
}

/* No message quotes the path, in which someone may have put a secret. */
static bool check_route(struct exchange *exchange, const char *verb, struct error *error)
{
    bool calls = exchange->route == ROUTE_CALL;
    if (exchange->route == ROUTE_NONE)
        return FAIL(error, ERROR_UNKNOWN_METHOD,
                    "there is no such path; there are /, /healthz, /metrics and " CALLS "METHOD");
    if (calls ? strcmp(verb, "POST") == 0 : strcmp(verb, "GET") == 0 || strcmp(verb, "HEAD") == 0)
        return true;
    exchange->wrong_verb = true;
    return FAIL(error, ERROR_BAD_REQUEST, "%s",
                calls ? "a call needs POST, as in curl -d '{}'" : "this path takes only GET");
}

static bool check_sender(struct exchange *exchange, struct error *error)
{
    const struct token *tokens = exchange->http->service->policy->tokens;
    struct claims claims = claims_of(exchange);
    if (exchange->route == ROUTE_ASSET && guard_is_visit(&claims))
        return true;
    if (!guard_check_site(&claims, tokens, error))
        return false;
    if (exchange->route == ROUTE_ASSET || exchange->route == ROUTE_HEALTH)
        return true;
    exchange->call.grant = guard_grant(&claims, tokens, error);
    if (exchange->call.grant)
        client_recognise(exchange->client);
    return exchange->call.grant;
}

bool routes_admit(struct exchange *exchange, const char *path, const char *verb)
{
    struct error *error = &exchange->call.error;
    exchange->route = route_of(path);
    if (!check_route(exchange, verb, error))
        return false;
    if (!check_sender(exchange, error)) {
        exchange->http->refusals++;
        server_warn(&exchange->client->peer, "a client was refused", error);
        return false;
    }
    return exchange->route != ROUTE_CALL ||
           MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) ==
               0 ||
           FAIL(error, ERROR_BAD_REQUEST, "a call takes nothing in its URL; send a JSON body");
}

enum MHD_Result routes_refuse(const struct exchange *exchange)
{
    const char *verbs = exchange->route == ROUTE_CALL ? "POST" : "GET, HEAD";
    return exchange->wrong_verb
               ? reply_wrong_verb(exchange->connection, verbs, &exchange->call.error)
               : reply_error(exchange->connection, &exchange->call.error);
}

static enum MHD_Result serve_call(struct exchange *exchange, const char *path)
{
    if (exchange->stage == STAGE_RECEIVING)
        exchange_call(exchange, text_of(path + strlen(CALLS)));
    if (exchange->stage != STAGE_READY)
        return MHD_YES;
    return exchange->failed ? routes_refuse(exchange)
                            : reply_buffer(exchange->connection, REPLY_JSON, &exchange->body);
}

/* The daemon's own figures matter most when the list cannot be read, so they go without it. They
 * would tell a token with a prefix about models that are not its own. */
static enum MHD_Result serve_metrics(struct exchange *exchange)
{
    bool sees_all = !exchange->call.grant->prefix[0];
    if (exchange->stage == STAGE_RECEIVING) {
        buffer_append(&exchange->body, METRICS_PARAMS, strlen(METRICS_PARAMS));
        exchange_call(exchange, text_of(METRICS_METHOD));
    }
    if (exchange->stage != STAGE_READY)
        return MHD_YES;
    if (exchange->failed && !sees_all)
        return routes_refuse(exchange);
    buffer_truncate(&exchange->body, 0);
    if (sees_all)
        metrics_write_daemon(exchange->http, &exchange->body);
    if (!exchange->failed)
        metrics_write_models(&exchange->call.result, &exchange->body);
    return reply_buffer(exchange->connection, METRICS_TYPE, &exchange->body);
}

static enum MHD_Result serve_health(const struct exchange *exchange)
{
    struct error withheld;
    bool healthy = service_check(exchange->http->service, &withheld);
    return reply_constant(exchange->connection,
                          healthy ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, REPLY_TEXT,
                          text_of(healthy ? "ok\n" : "failing\n"));
}

enum MHD_Result routes_serve(struct exchange *exchange, const char *path)
{
    if (exchange->failed && exchange->stage == STAGE_RECEIVING)
        return routes_refuse(exchange);
    if (exchange->route == ROUTE_CALL)
        return serve_call(exchange, path);
    if (exchange->route == ROUTE_METRICS)
        return serve_metrics(exchange);
    if (exchange->route == ROUTE_HEALTH)
        return serve_health(exchange);
    const struct asset *asset = asset_find(path);
    return reply_constant(exchange->connection, MHD_HTTP_OK, asset->type, asset->bytes);
}
