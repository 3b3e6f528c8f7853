#include "daemon/http/client.h"

#include "daemon/http/exchange.h"
#include "daemon/net/admission.h"

#include <fcntl.h>
#include <utlist.h>

enum { LINGER_MS = 3000 };

static void move_to(struct client *client, struct clients *list)
{
    if (client->list) {
        /* NOLINTNEXTLINE(clang-analyzer-*): it cannot follow the links */
        DL_DELETE(client->list->oldest, client);
        client->list->count--;
    }
    client->list = list;
    if (list) {
        DL_APPEND(list->oldest, client);
        list->count++;
    }
}

struct client *client_new(struct http *http, uv_handle_type type)
{
    uv_loop_t *loop = http->server->loop;
    struct client *client = heap_new(sizeof *client);
    if (!client)
        return NULL;
    *client = (struct client){.http = http, .socket = -1, .open_handles = 2};
    if (type == UV_TCP) {
        uv_tcp_init(loop, &client->accepted.tcp);
        uv_tcp_nodelay(&client->accepted.tcp, 1);
    } else {
        uv_pipe_init(loop, &client->accepted.pipe, 0);
    }
    uv_timer_init(loop, &client->deadline);
    client->deadline.data = client;
    return client;
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct client *client = handle->data;
    if (--client->open_handles > 0)
        return;
    relay_free(client->relay);
    heap_free(client);
}

static void close_accepted(struct client *client)
{
    client->accepted.handle.data = client;
    if (!uv_is_closing(&client->accepted.handle))
        uv_close(&client->accepted.handle, on_handle_closed);
}

void client_discard(struct client *client)
{
    client->http->descriptors -= client->descriptors;
    client->http->server->open_count -= client->descriptors;
    move_to(client, NULL);
    close_accepted(client);
    uv_close((uv_handle_t *)&client->deadline, on_handle_closed);
}

static void discard_if_over(struct client *client)
{
    http_stir(client->http);
    if (client->socket < 0 && uv_is_closing(&client->accepted.handle))
        client_discard(client);
}

void client_on_change(void *context, struct MHD_Connection *connection, void **slot,
                      enum MHD_ConnectionNotificationCode change)
{
    (void)connection;
    struct http *http = context;
    struct client *client = *slot;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = http->arriving;
    } else if (client != http->arriving) {
        client->socket = -1;
        move_to(client, &http->leaving);
        discard_if_over(client);
    }
}

static void on_relay_ended(uv_stream_t *accepted)
{
    struct client *client = OWNER_OF(accepted, struct client, accepted);
    close_accepted(client);
    discard_if_over(client);
}

/* libuv cannot give up a descriptor, so the library gets a copy. */
static int take_descriptor(struct client *client)
{
    int accepted;
    uv_fileno(&client->accepted.handle, &accepted);
    int copy = fcntl(accepted, F_DUPFD_CLOEXEC, 0);
    close_accepted(client);
    return copy;
}

static int start_relay(struct client *client, SSL_CTX *tls)
{
    int socket = -1;
    client->relay = relay_start(&(struct relay_plan){client->http->server, &client->peer,
                                                     &client->accepted.stream, tls, on_relay_ended},
                                &socket);
    if (!client->relay)
        close_accepted(client);
    return socket;
}

static void on_deadline(uv_timer_t *deadline)
{
    struct client *client = deadline->data;
    if (!client->exchange || exchange_abandon(client->exchange))
        client_cut_off(client);
}

/* The library closes the socket, even if it cannot take it. */
static void introduce(struct client *client, int socket)
{
    struct http *http = client->http;
    const struct sockaddr *peer = (const struct sockaddr *)&client->peer.socket;
    hangups_watch(&http->hangups, socket);
    http->arriving = client;
    if (MHD_add_connection(http->library, socket, peer, sizeof client->peer.socket) == MHD_YES)
        client->socket = socket;
    http->arriving = NULL;
}

void client_hand_over(struct client *client, SSL_CTX *tls)
{
    struct http *http = client->http;
    client->descriptors = client_descriptors(tls);
    http->descriptors += client->descriptors;
    http->server->open_count += client->descriptors;
    move_to(client, &http->strangers);
    uv_timer_start(&client->deadline, on_deadline, INTRODUCTION_SECONDS * 1000, 0);

    int socket = tls ? start_relay(client, tls) : take_descriptor(client);
    if (socket >= 0)
        introduce(client, socket);
    discard_if_over(client);
}

void client_recognise(struct client *client)
{
    if (client->list == &client->http->leaving)
        return;
    move_to(client, &client->http->known);
    uv_timer_stop(&client->deadline);
}

void client_hang_up(struct client *client)
{
    if (client->list != &client->http->leaving)
        move_to(client, &client->http->leaving);
    if (client->socket >= 0)
        shutdown(client->socket, SHUT_RDWR);
}

void client_cut_off(struct client *client)
{
    client_hang_up(client);
    if (client->relay)
        relay_end(client->relay);
}

void client_linger(struct client *client)
{
    uv_timer_start(&client->deadline, on_deadline, LINGER_MS, 0);
}

void clients_wind_down(struct http *http)
{
    while (http->strangers.oldest)
        move_to(http->strangers.oldest, &http->leaving);
    while (http->known.oldest)
        move_to(http->known.oldest, &http->leaving);
    for (struct client *client = http->leaving.oldest; client; client = client->next) {
        client_linger(client);
        if (!client->exchange)
            client_hang_up(client);
    }
}
