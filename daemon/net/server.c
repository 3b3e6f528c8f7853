#include "daemon/net/server.h"

#include "daemon/log.h"
#include "daemon/net/admission.h"

#include <sys/resource.h>

/* For the database, the listeners, libuv, and clients that are being turned away. */
enum { SPARE_DESCRIPTORS = 64 };

/* Out of descriptors, libuv drops clients without a word, so the limit stays below that. */
static size_t connection_limit(size_t wanted)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);
    size_t spare =
        files.rlim_cur > 2 * (size_t)SPARE_DESCRIPTORS ? SPARE_DESCRIPTORS : files.rlim_cur / 2;
    return files.rlim_cur - spare < wanted ? files.rlim_cur - spare : wanted;
}

static void on_turns(uv_idle_t *idle)
{
    struct server *server = idle->data;
    connections_take_turns(server);
    server->service->committer.loop_is_busy = server->runnable;
    if (!server->runnable)
        uv_idle_stop(idle);
}

static void on_round_end(uv_check_t *check)
{
    ((struct server *)check->data)->round++;
}

static void on_durable(void *server, uint64_t commit)
{
    connections_release(server, commit);
}

void server_start(struct server *server, uv_loop_t *loop, struct service *service)
{
    *server = (struct server){.loop = loop, .service = service};
    server->listeners = (struct listeners){loop, "listening on", admission_accept, NULL};
    server->line_listeners =
        (struct listeners){loop, "taking lines on", admission_accept_lines, NULL};
    server->most_connections = connection_limit(service->policy->most_connections);
    uv_idle_init(loop, &server->turns);
    uv_check_init(loop, &server->round_end);
    server->turns.data = server->round_end.data = server;
    uv_check_start(&server->round_end, on_round_end);
    service->committer.on_durable = on_durable;
    service->committer.listener = server;
}

void server_reconsider(struct server *server)
{
    server->most_connections = connection_limit(server->service->policy->most_connections);
    for (struct connection *connection = server->all; connection; connection = connection->all.next)
        admission_reconsider(connection);
}

void server_warn(const struct address *peer, const char *what, const struct error *error)
{
    log_kind(what, LOG_WARNING, "%s: %s (from %s)", what, error->message,
             peer->size ? address_name(peer).string : "a Unix socket");
}

void server_run_turns(struct server *server)
{
    uv_idle_start(&server->turns, on_turns);
}

static void finish_if_stopped(struct server *server)
{
    if (!server->stopping || server->holds > 0)
        return;
    uv_close((uv_handle_t *)&server->turns, NULL);
    uv_close((uv_handle_t *)&server->round_end, NULL);
    service_stop(server->service);
}

void server_hold(struct server *server)
{
    server->holds++;
}

void server_release(struct server *server)
{
    server->holds--;
    finish_if_stopped(server);
}

void server_stop(struct server *server)
{
    if (server->stopping)
        return;
    server->stopping = true;
    listeners_close(&server->listeners);
    listeners_close(&server->line_listeners);
    for (struct connection *connection = server->all; connection; connection = connection->all.next)
        connection_wind_down(connection);
    finish_if_stopped(server);
}
