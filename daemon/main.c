#include "daemon/access/exposure.h"
#include "daemon/http/http.h"
#include "daemon/log.h"
#include "daemon/net/tls.h"
#include "daemon/settings/flags.h"
#include "daemon/settings/table.h"
#include "daemon/settings/token_file.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>

struct protocols {
    struct server server;
    struct http http;
};

static void stop(struct protocols *protocols)
{
    http_stop(&protocols->http);
    server_stop(&protocols->server);
}

static void on_stop_signal(uv_signal_t *signal, int number)
{
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    stop(signal->data);
}

static void warn_of_plain_tokens(const struct endpoints *endpoints, const struct policy *policy)
{
    for (size_t i = 0; i < endpoints->count && !policy->tls; i++) {
        if (!exposure_is_local(&endpoints->each[i].addresses)) {
            log_line(LOG_WARNING,
                     "tokens and samples sent to %s can be read on the network; set "
                     "tls_certificate and tls_key",
                     endpoints->each[i].name);
            return;
        }
    }
}

static bool listen_on_all(struct listeners *listeners, const struct endpoints *endpoints,
                          struct error *error)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->each[i];
        if (!listeners_open(listeners, &endpoint->addresses, error)) {
            error_prefix(error, "cannot listen on %s", endpoint->name);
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
    struct protocols protocols;
    server_start(&protocols.server, loop, service);
    http_start(&protocols.http, &protocols.server);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &signals[i]);
        signals[i].data = &protocols;
        uv_signal_start(&signals[i], on_stop_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&signals[i]);
    }
    bool started = listen_on_all(&protocols.http.listeners, &settings->http, error) &&
                   listen_on_all(&protocols.server.listeners, &settings->listen, error);
    if (!started)
        stop(&protocols);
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

static bool load_and_run(const struct invocation *invocation, struct error *error)
{
    struct settings settings;
    if (!settings_load(&settings, &invocation->sources, error))
        return false;
    warn_of_plain_tokens(&settings.listen, &settings.policy);
    warn_of_plain_tokens(&settings.http, &settings.policy);
    bool good = true;
    if (invocation->action == ACTION_CHECK)
        settings_print(&settings);
    else
        good = run(&settings, error);
    settings_free(&settings);
    return good;
}

static bool act(const struct invocation *invocation, struct error *error)
{
    switch (invocation->action) {
    case ACTION_HELP:
        flags_print_help();
        return true;
    case ACTION_VERSION:
        puts("learnd " LEARND_VERSION);
        return true;
    case ACTION_NEW_TOKEN:
        return token_file_add(&invocation->order, error);
    default:
        return load_and_run(invocation, error);
    }
}

int main(int argc, char **argv)
{
    tls_use_heap();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Buffers come and go with each request; returning them to the kernel costs page faults. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    /* Models are loaded on one thread and grow on another; either must reuse what eviction frees.
     */
    mallopt(M_ARENA_MAX, 1);

    struct invocation invocation;
    struct error error;
    if (flags_read(&invocation, argc, argv, &error) && act(&invocation, &error))
        return 0;
    log_line(LOG_ERROR, "%s", error.message);
    return error.code == ERROR_BAD_OPTION ? 2 : 1;
}
