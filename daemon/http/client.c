#include "daemon/http/client.h"

#include "daemon/net/admission.h"

#include <fcntl.h>
#include <utlist.h>

static void unlist(struct client *client)
{
    struct http *http = client->http;
    if (client->standing == CLIENT_STRANGER) {
        DL_DELETE(http->strangers, client);
        http->stranger_count--;
    } else if (client->standing == CLIENT_KNOWN) {
        DL_DELETE(http->known, client);
    }
    client->standing = CLIENT_CUT_OFF;
    uv_timer_stop(&client->deadline);
}

void client_recognise(struct client *client)
{
    if (client->standing == CLIENT_CUT_OFF)
        return;
    unlist(client);
    client->standing = CLIENT_KNOWN;
    DL_APPEND(client->http->known, client);
}

void client_cut_off(struct client *client)
{
    unlist(client);
    shutdown(client->socket, SHUT_RDWR);
}

static void on_too_late(uv_timer_t *deadline)
{
    client_cut_off(deadline->data);
}

static void free_owner(uv_handle_t *handle)
{
    heap_free(handle->data);
}

void client_on_change(void *context, struct MHD_Connection *connection, void **slot,
                      enum MHD_ConnectionNotificationCode change)
{
    (void)connection;
    struct http *http = context;
    struct client *client = change == MHD_CONNECTION_NOTIFY_STARTED ? http->arriving : *slot;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = client;
        http->arriving = NULL;
        uv_timer_init(http->server->loop, &client->deadline);
        client->deadline.data = client;
        uv_timer_start(&client->deadline, on_too_late, INTRODUCTION_SECONDS * 1000, 0);
        DL_APPEND(http->strangers, client);
        http->stranger_count++;
    } else {
        unlist(client);
        uv_close((uv_handle_t *)&client->deadline, free_owner);
    }
}

bool client_accept(struct listeners *listeners, uv_stream_t *listener)
{
    struct http *http = OWNER_OF(listeners, struct http, listeners);
    union stream *socket = http_prepare(http) ? heap_new(sizeof *socket) : NULL;
    if (!socket)
        return false;
    bool tcp = listener->type == UV_TCP;
    if (tcp)
        uv_tcp_init(listeners->loop, &socket->tcp);
    else
        uv_pipe_init(listeners->loop, &socket->pipe, 0);
    socket->handle.data = socket;
    struct client *client = http->arriving = heap_zeroed(sizeof *client);
    if (uv_accept(listener, &socket->stream) == 0 && client &&
        (!tcp || (admission_allows(http->server, &socket->tcp, &client->peer) &&
                  !http->service->policy->tls))) {
        uv_fileno(&socket->handle, &client->socket);
        client->http = http;
        client->socket = fcntl(client->socket, F_DUPFD_CLOEXEC, 0);
        if (client->socket >= 0)
            MHD_add_connection(http->library, client->socket,
                               (struct sockaddr *)&client->peer.socket, sizeof client->peer.socket);
    }
    heap_free(http->arriving);
    uv_close(&socket->handle, free_owner);
    http_stir(http);
    return true;
}
