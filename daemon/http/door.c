#include "daemon/http/door.h"

#include "daemon/http/client.h"
#include "daemon/http/reply.h"
#include "daemon/net/admission.h"

enum { FEWEST_CLIENTS = 64 };

/* The library's buffers are not in heap_used, so they have a share of their own. */
static size_t most_clients(const struct policy *policy)
{
    return FEWEST_CLIENTS + policy->most_memory / 8 / HTTP_BUFFER_BYTES;
}

/* One client always fits, so that a daemon that is full can still be watched. */
static bool has_room(const struct http *http, unsigned descriptors)
{
    const struct server *server = http->server;
    const struct policy *policy = http->service->policy;
    return http->descriptors == 0 ||
           (http->descriptors + descriptors <= server->most_connections / 2 &&
            server->open_count + descriptors <= server->most_connections &&
            http_client_count(http) < most_clients(policy) &&
            http->strangers.count < admission_most_strangers(policy));
}

static struct client *most_dispensable(const struct http *http)
{
    struct client *client = http->known.oldest;
    while (client && client->exchange)
        client = client->next;
    return http->strangers.oldest ? http->strangers.oldest : client;
}

/* libuv accepts a whole crowd in one go, so the library is run from here: first to hear those who
 * have just come, and then to let go of the one that is cut off. */
static bool make_room(struct http *http, unsigned descriptors)
{
    if (!has_room(http, descriptors))
        http_run(http);
    if (has_room(http, descriptors))
        return true;
    struct client *client = most_dispensable(http);
    if (!client)
        return false;
    client_cut_off(client);
    http_run(http);
    return true;
}

static bool screen(struct client *client, bool encrypted)
{
    static const struct error full = {
        ERROR_LIMIT_EXCEEDED,
        "HTTP has its share of connections, and all are busy (max_connections, max_memory)", 0};
    struct http *http = client->http;
    union stream *socket = &client->accepted;
    if (socket->handle.type == UV_TCP &&
        !admission_allows(http->server, &socket->tcp, &client->peer))
        return false;
    if (make_room(http, client_descriptors(encrypted)))
        return true;
    server_warn(&client->peer, "a client was turned away", &full);
    if (!encrypted)
        reply_at_door(&socket->stream, MHD_HTTP_SERVICE_UNAVAILABLE, &full);
    return false;
}

bool door_accept(struct listeners *listeners, uv_stream_t *listener)
{
    struct http *http = OWNER_OF(listeners, struct http, listeners);
    SSL_CTX *tls = listener->type == UV_TCP ? http->service->policy->tls : NULL;
    struct client *client = http_prepare(http) ? client_new(http, listener->type) : NULL;
    if (!client)
        return false;
    if (uv_accept(listener, &client->accepted.stream) == 0 && screen(client, tls))
        client_hand_over(client, tls);
    else
        client_discard(client);
    return true;
}
