#include "daemon/supervision/protocols.h"

#include "daemon/http/exchange.h"

void protocols_start(struct protocols *protocols, uv_loop_t *loop, struct service *service)
{
    server_start(&protocols->server, loop, service);
    http_start(&protocols->http, &protocols->server);
    protocols->http.mqtt = &protocols->mqtt;
}

static bool listen_on_all(struct listeners *listeners, const struct endpoints *endpoints,
                          struct error *error)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->each[i];
        if (endpoint->descriptor ? !listeners_adopt(listeners, endpoint->descriptor, error)
                                 : !listeners_open(listeners, &endpoint->addresses, error)) {
            error_prefix(error, "cannot listen on %s", endpoint->name);
            return false;
        }
    }
    return true;
}

bool protocols_listen(struct protocols *protocols, const struct settings *settings,
                      struct error *error)
{
    const struct endpoints *at = settings->endpoints;
    return listen_on_all(&protocols->http.listeners, &at[PROTOCOL_HTTP], error) &&
           listen_on_all(&protocols->server.line_listeners, &at[PROTOCOL_LINES], error) &&
           listen_on_all(&protocols->server.listeners, &at[PROTOCOL_RPC], error) &&
           mqtt_start(&protocols->mqtt, &protocols->server, &settings->mqtt.config, settings->state,
                      error);
}

/* Its token is checked at each request. Its certificate is checked by having it connect again. */
static bool may_stay(const struct client *client, const struct policy *policy)
{
    const struct grant *grant = client->exchange ? client->exchange->call.grant : NULL;
    if (grant && tokens_have_lapsed(policy->tokens, grant))
        return false;
    bool meets_tls = !policy->tls || (client->relay && !certificates_are_demanded(policy->tls));
    return !client->peer.size || (meets_tls && networks_admit(&policy->allowed, &client->peer));
}

static void reconsider_http(const struct clients *clients, const struct policy *policy)
{
    for (struct client *client = clients->oldest, *next; client; client = next) {
        next = client->next;
        if (!may_stay(client, policy))
            client_cut_off(client);
    }
}

void protocols_reconsider(struct protocols *protocols)
{
    const struct policy *policy = protocols->server.service->policy;
    server_reconsider(&protocols->server);
    reconsider_http(&protocols->http.strangers, policy);
    reconsider_http(&protocols->http.known, policy);
}

void protocols_stop(struct protocols *protocols)
{
    mqtt_stop(&protocols->mqtt);
    http_stop(&protocols->http);
    server_stop(&protocols->server);
}
