#include "daemon/http/http.h"

#include "daemon/http/door.h"
#include "daemon/http/request.h"

/* How long after the library has run its hangups are looked for. */
enum { AFTERWARDS_MS = 20 };

static void on_closed(uv_handle_t *handle)
{
    struct http *http = handle->data;
    if (--http->open_handles == 0)
        server_release(http->server);
}

static void stop_library(struct http *http)
{
    MHD_stop_daemon(http->library);
    hangups_close(&http->hangups);
    http->library = NULL;
}

static void finish(struct http *http)
{
    uv_handle_t *handles[] = {(uv_handle_t *)&http->events, (uv_handle_t *)&http->timeout,
                              (uv_handle_t *)&http->afterwards, (uv_handle_t *)&http->turns};
    http->open_handles = COUNT_OF(handles);
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        uv_close(handles[i], on_closed);
    clerk_stop(&http->translator);
    stop_library(http);
}

static void on_timeout(uv_timer_t *timeout)
{
    http_run(timeout->data);
}

static void on_afterwards(uv_timer_t *afterwards)
{
    hangups_repeat(&((struct http *)afterwards->data)->hangups);
}

void http_run(struct http *http)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    MHD_run(http->library);
    if (!uv_is_active((uv_handle_t *)&http->afterwards))
        uv_timer_start(&http->afterwards, on_afterwards, AFTERWARDS_MS, 0);
    if (http->stopping && http_client_count(http) == 0)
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
    http_run(events->data);
}

static void on_turns(uv_idle_t *turns)
{
    struct http *http = turns->data;
    exchanges_take_turns(http);
    if (!http->runnable)
        uv_idle_stop(turns);
    http_run(http);
}

void http_stir(struct http *http)
{
    if (http->library)
        uv_idle_start(&http->turns, on_turns);
}

static bool start_library(struct http *http)
{
    /* clang-format off */
    http->library = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
        request_on_progress, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, request_on_end, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, client_on_change, http,
        MHD_OPTION_CONNECTION_LIMIT, UINT_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HTTP_BUFFER_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_SECONDS,
        MHD_OPTION_END);
    /* clang-format on */
    return http->library;
}

static bool join_loop(struct http *http, uv_loop_t *loop)
{
    struct error ignored;
    int events = MHD_get_daemon_info(http->library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    if (!hangups_open(&http->hangups) || !clerk_start(&http->translator, loop, NULL, &ignored))
        return false;
    if (uv_poll_init(loop, &http->events, events) != 0) {
        clerk_stop(&http->translator);
        return false;
    }
    uv_timer_init(loop, &http->timeout);
    uv_timer_init(loop, &http->afterwards);
    uv_idle_init(loop, &http->turns);
    http->events.data = http->timeout.data = http->afterwards.data = http->turns.data = http;
    uv_poll_start(&http->events, UV_READABLE, on_events);
    server_hold(http->server);
    return true;
}

bool http_prepare(struct http *http)
{
    if (!http->library && start_library(http) && !join_loop(http, http->server->loop))
        stop_library(http);
    return http->library;
}

void http_start(struct http *http, struct server *server)
{
    *http = (struct http){.listeners = {server->loop, "serving HTTP on", door_accept, NULL},
                          .server = server,
                          .service = server->service};
}

void http_stop(struct http *http)
{
    if (http->stopping)
        return;
    http->stopping = true;
    listeners_close(&http->listeners);
    clients_wind_down(http);
    http_stir(http);
}
