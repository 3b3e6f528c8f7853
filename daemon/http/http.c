#include "daemon/http/http.h"

#include "daemon/http/client.h"
#include "daemon/http/request.h"
#include "daemon/http/translate.h"

enum { IDLE_SECONDS = 120, PATIENCE_MS = 3000 };

static void on_closed(uv_handle_t *handle)
{
    struct http *http = handle->data;
    if (--http->handles == 0)
        server_release(http->server);
}

static void finish(struct http *http)
{
    uv_close((uv_handle_t *)&http->events, on_closed);
    uv_close((uv_handle_t *)&http->timeout, on_closed);
    uv_close((uv_handle_t *)&http->patience, on_closed);
    uv_close((uv_handle_t *)&http->turns, on_closed);
    MHD_stop_daemon(http->library);
    clerk_stop(&http->translator);
    http->library = NULL;
}

static void run(struct http *http);

static void on_timeout(uv_timer_t *timeout)
{
    run(timeout->data);
}

static void run(struct http *http)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    MHD_run(http->library);
    if (http->stopping && !http->exchanges)
        finish(http);
    else if (MHD_get_timeout(http->library, &milliseconds) != MHD_YES)
        uv_timer_stop(&http->timeout);
    else if (milliseconds == 0)
        http_stir(http);
    else
        uv_timer_start(&http->timeout, on_timeout, milliseconds, 0);
}

static void on_events(uv_poll_t *events, int status, int which)
{
    (void)status, (void)which;
    run(events->data);
}

static void on_turns(uv_idle_t *turns)
{
    struct http *http = turns->data;
    exchanges_take_turns(http);
    if (!http->runnable)
        uv_idle_stop(turns);
    run(http);
}

void http_stir(struct http *http)
{
    if (http->library)
        uv_idle_start(&http->turns, on_turns);
}

static struct MHD_Daemon *start_library(struct http *http)
{
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0,
                            NULL, NULL, request_on_progress, http, MHD_OPTION_NOTIFY_COMPLETED,
                            request_on_end, http, MHD_OPTION_NOTIFY_CONNECTION, client_on_change,
                            http, MHD_OPTION_CONNECTION_LIMIT, UINT_MAX,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_LIBRARY_BYTES,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
}

static bool watch_library(struct http *http)
{
    uv_loop_t *loop = http->server->loop;
    int events = MHD_get_daemon_info(http->library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    if (uv_poll_init(loop, &http->events, events) != 0)
        return false;
    uv_timer_init(loop, &http->timeout);
    uv_timer_init(loop, &http->patience);
    uv_idle_init(loop, &http->turns);
    http->events.data = http->timeout.data = http->patience.data = http->turns.data = http;
    http->handles = 4;
    server_hold(http->server);
    uv_poll_start(&http->events, UV_READABLE, on_events);
    return true;
}

bool http_prepare(struct http *http)
{
    struct error ignored;
    if (http->library)
        return true;
    http->library = start_library(http);
    if (!http->library)
        return false;
    if (clerk_start(&http->translator, http->server->loop, NULL, &ignored) && watch_library(http))
        return true;
    MHD_stop_daemon(http->library);
    http->library = NULL;
    return false;
}

void http_start(struct http *http, struct server *server)
{
    *http = (struct http){.listeners = {server->loop, "serving HTTP on", client_accept, NULL},
                          .server = server,
                          .service = server->service};
}

static void on_patience_ended(uv_timer_t *patience)
{
    struct http *http = patience->data;
    http->out_of_patience = true;
    exchanges_abandon(http);
    http_stir(http);
}

void http_stop(struct http *http)
{
    if (http->stopping)
        return;
    http->stopping = true;
    listeners_close(&http->listeners);
    if (http->library)
        uv_timer_start(&http->patience, on_patience_ended, PATIENCE_MS, 0);
    http_stir(http);
}
