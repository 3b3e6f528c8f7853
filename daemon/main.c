#include "daemon/log.h"
#include "daemon/net/listener.h"
#include "daemon/settings.h"

#include <malloc.h>
#include <signal.h>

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
    bool started = listen_on_all(&server, settings, error);
    if (!started)
        server_stop(&server);
    uv_run(loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        uv_close((uv_handle_t *)&signals[i], NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    return started && service_check(service, error);
}

static bool run(const struct settings *settings, struct error *error)
{
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return FAIL_MEMORY(error);
    struct service service = {.policy = &settings->policy};
    bool good = service_start(&service, &loop, settings->state, settings->simd, error) &&
                serve(&loop, &service, settings, error);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    service_free(&service);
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

    bool good = run(&settings, &error);
    if (!good)
        log_line(LOG_ERROR, "%s", error.message);
    return good ? 0 : 1;
}
