#include "daemon/log.h"
#include "daemon/models/recovery.h"
#include "daemon/net/listener.h"
#include "daemon/settings.h"
#include "daemon/store/folder.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

static void on_stop_signal(uv_signal_t *signal, int number)
{
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    server_stop(signal->data);
}

static bool listen_on_all(struct server *server, const struct settings *settings,
                          struct error *error)
{
    for (size_t i = 0; i < settings->listen_count; i++) {
        if (!listeners_open(server, settings->listen[i], error)) {
            error_prefix(error, "cannot listen on %s", settings->listen[i]);
            return false;
        }
    }
    return true;
}

static bool recover(struct service *service, const struct settings *settings, struct error *error)
{
    if (!recovery_load(&service->committer, call_replay, service, error)) {
        error_prefix(error, "cannot load the models in %s", settings->state);
        return false;
    }
    log_line(LOG_INFO, "version %s, vector target %s, %u model(s) in %s", LEARND_VERSION,
             settings->simd->name, HASH_COUNT(service->registry.entries), settings->state);
    return true;
}

/* Returns once the daemon has stopped, in the reverse order of its start. */
static bool serve(uv_loop_t *loop, struct service *service, const struct settings *settings,
                  struct error *error)
{
    static const int stop_signals[] = {SIGTERM, SIGINT};
    uv_signal_t signals[COUNT_OF(stop_signals)];
    struct server server;
    server_start(&server, loop, service);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &signals[i]);
        signals[i].data = &server;
        uv_signal_start(&signals[i], on_stop_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&signals[i]);
    }
    bool started = recover(service, settings, error) && listen_on_all(&server, settings, error);
    if (!started)
        server_stop(&server);
    uv_run(loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        uv_close((uv_handle_t *)&signals[i], NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    return started && committer_check(&service->committer, error);
}

static bool run(struct database *database, const struct settings *settings, struct error *error)
{
    uv_loop_t loop;
    struct service service = {.work = workspace_new(settings->simd)};
    if (!service.work || uv_loop_init(&loop) != 0) {
        workspace_free(service.work);
        return FAIL_MEMORY(error);
    }
    bool good = committer_start(&service.committer, &loop, database, &service.registry, error) &&
                serve(&loop, &service, settings, error);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    registry_free(&service.registry);
    workspace_free(service.work);
    return good;
}

int main(int argc, char **argv)
{
    struct settings settings;
    struct error error;
    settings_read(&settings, argc, argv);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Buffers come and go with each request; returning them to the kernel costs page faults. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);

    int lock = folder_claim(settings.state, &error);
    struct database *database = lock >= 0 ? database_open(settings.state, &error) : NULL;
    if (!database)
        error_prefix(&error, "cannot use the state folder %s", settings.state);
    bool good = database && run(database, &settings, &error);
    if (!good)
        log_line(LOG_ERROR, "%s", error.message);
    database_close(database);
    if (lock >= 0)
        close(lock);
    return good ? 0 : 1;
}
