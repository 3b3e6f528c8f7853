#include "daemon/http/routes.h"

#include "daemon/http/assets.h"
#include "daemon/http/guard.h"
#include "daemon/http/influx.h"
#include "daemon/http/metrics.h"
#include "daemon/http/reply.h"

#define CALLS "/v1/"

struct route {
    const char *path;
    enum MHD_Result (*serve)(struct exchange *exchange, const char *path);
    const char *verbs; /* as in the header Allow */
    enum content content;
    bool is_public; /* it needs no token */
};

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
static enum MHD_Result serve_metrics(struct exchange *exchange, const char *path)
{
    (void)path;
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
    metrics_write_alarms(&exchange->http->service->registry.alarms, exchange->call.grant,
                         &exchange->body);
    if (!exchange->failed)
        metrics_write_models(&exchange->call.result, &exchange->body);
    return reply_buffer(exchange->connection, METRICS_TYPE, &exchange->body);
}

static enum MHD_Result serve_health(struct exchange *exchange, const char *path)
{
    (void)path;
    struct error withheld;
    bool healthy = service_check(exchange->http->service, &withheld);
    return reply_constant(exchange->connection,
                          healthy ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, REPLY_TEXT,
                          text_of(healthy ? "ok\n" : "failing\n"));
}

static enum MHD_Result serve_asset(struct exchange *exchange, const char *path)
{
    const struct asset *asset = asset_find(path);
    return reply_constant(exchange->connection, MHD_HTTP_OK, asset->type, asset->bytes);
}

static const struct route calls = {CALLS, serve_call, "POST", CONTENT_JSON, false};
static const struct route assets = {"/", serve_asset, "GET, HEAD", CONTENT_NONE, true};
static const struct route others[] = {
    {"/metrics", serve_metrics, "GET, HEAD", CONTENT_NONE, false},
    {"/healthz", serve_health, "GET, HEAD", CONTENT_NONE, true},
    {"/write", influx_serve_write, "POST", CONTENT_LINES, false},
    {"/api/v2/write", influx_serve_write, "POST", CONTENT_LINES, false},
    {"/api/v3/write_lp", influx_serve_write, "POST", CONTENT_LINES, false},
    {"/query", influx_serve_query, "GET, POST", CONTENT_FORM, false},
    {"/ping", influx_serve_ping, "GET, HEAD", CONTENT_NONE, true},
    {"/health", influx_serve_health, "GET, HEAD", CONTENT_NONE, true},
};

static const struct route *route_of(const char *path)
{
    if (strncmp(path, CALLS, strlen(CALLS)) == 0)
        return &calls;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(path, others[i].path) == 0)
            return &others[i];
    return asset_find(path) ? &assets : NULL;
}

static struct claims claims_of(const struct exchange *exchange)
{
    return (struct claims){.host = exchange_header(exchange, "Host"),
                           .origin = exchange_header(exchange, "Origin"),
                           .fetch_site = exchange_header(exchange, "Sec-Fetch-Site"),
                           .fetch_dest = exchange_header(exchange, "Sec-Fetch-Dest"),
                           .authorization = exchange_header(exchange, "Authorization")};
}

static bool takes_verb(const struct route *route, const char *verb)
{
    bool is_known =
        strcmp(verb, "POST") == 0 || strcmp(verb, "GET") == 0 || strcmp(verb, "HEAD") == 0;
    return is_known && strstr(route->verbs, verb);
}

/* No message quotes the path, in which someone may have put a secret. */
static bool check_route(struct exchange *exchange, const char *verb, struct error *error)
{
    const struct route *route = exchange->route;
    if (!route)
        return FAIL(error, ERROR_UNKNOWN_METHOD,
                    "there is no such path; there are /, /healthz, /metrics, /write and " CALLS
                    "METHOD");
    if (takes_verb(route, verb))
        return true;
    exchange->wrong_verb = true;
    return route == &calls
               ? FAIL(error, ERROR_BAD_REQUEST, "a call needs POST, as in curl -d '{}'")
               : FAIL(error, ERROR_BAD_REQUEST, "this path takes only %s", route->verbs);
}

static bool check_sender(struct exchange *exchange, struct error *error)
{
    const struct token *tokens = exchange->http->service->policy->tokens;
    struct claims claims = claims_of(exchange);
    if (exchange->route == &assets && guard_is_visit(&claims))
        return true;
    if (!guard_check_site(&claims, tokens, error))
        return false;
    if (exchange->route->is_public)
        return true;
    exchange->call.grant = guard_grant(&claims, tokens, error);
    if (exchange->call.grant)
        client_recognise(exchange->client);
    return exchange->call.grant;
}

static bool check_bare_url(struct exchange *exchange)
{
    return MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) ==
               0 ||
           FAIL(&exchange->call.error, ERROR_BAD_REQUEST,
                "a call takes nothing in its URL; send a JSON body");
}

bool routes_admit(struct exchange *exchange, const char *path, const char *verb)
{
    struct error *error = &exchange->call.error;
    exchange->route = route_of(path);
    if (!check_route(exchange, verb, error))
        return false;
    exchange->content = exchange->route->content;
    if (!check_sender(exchange, error)) {
        exchange->http->refusals++;
        server_warn(&exchange->client->peer, "a client was refused", error);
        return false;
    }
    if (exchange->content == CONTENT_LINES)
        return influx_admit_write(exchange, path);
    return exchange->route != &calls || check_bare_url(exchange);
}

enum MHD_Result routes_refuse(const struct exchange *exchange)
{
    const struct error *error = &exchange->call.error;
    if (exchange->wrong_verb)
        return reply_wrong_verb(exchange->connection, exchange->route->verbs, error);
    if (exchange->content == CONTENT_LINES || exchange->content == CONTENT_FORM)
        return reply_influx_error(exchange->connection, reply_status(error), error);
    return reply_error(exchange->connection, error);
}

enum MHD_Result routes_serve(struct exchange *exchange, const char *path)
{
    if (exchange->failed && exchange->stage == STAGE_RECEIVING)
        return routes_refuse(exchange);
    return exchange->route->serve(exchange, path);
}
