#include "daemon/net/server.h"

#include "daemon/net/connection.h"
#include "daemon/net/listener.h"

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
    server->most_connections = connection_limit(service->policy->most_connections);
    uv_idle_init(loop, &server->turns);
    uv_check_init(loop, &server->round_end);
    server->turns.data = server->round_end.data = server;
    uv_check_start(&server->round_end, on_round_end);
    service->committer.on_durable = on_durable;
    service->committer.listener = server;
}

void server_run_turns(struct server *server)
{
    uv_idle_start(&server->turns, on_turns);
}

static void finish_if_stopped(struct server *server)
{
    if (!server->stopping || server->connection_count > 0)
        return;
    uv_close((uv_handle_t *)&server->turns, NULL);
    uv_close((uv_handle_t *)&server->round_end, NULL);
    service_stop(server->service);
}

void server_connection_closed(struct server *server)
{
    server->connection_count--;
    finish_if_stopped(server);
}

void server_stop(struct server *server)
{
    if (server->stopping)
        return;
    server->stopping = true;
    listeners_close(server);
    connections_wind_down(server);
    finish_if_stopped(server);
}
