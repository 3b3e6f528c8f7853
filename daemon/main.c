#include "daemon/log.h"
#include "daemon/net/tls.h"
#include "daemon/settings/flags.h"
#include "daemon/settings/table.h"
#include "daemon/settings/token_file.h"
#include "daemon/store/meter.h"
#include "daemon/supervision/reload_request.h"
#include "daemon/supervision/supervisor.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>

static bool run(struct settings *settings, const struct settings_sources *sources,
                struct error *error)
{
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return FAIL_MEMORY(error);
    log_set_threshold(settings->log_level);
    struct service service = {.policy = &settings->policy};
    bool good = service_start(&service, &loop, settings->state, settings->simd, error) &&
                supervisor_run(&loop, &service, settings, sources, error) &&
                service_check(&service, error);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    service_free(&service);
    if (good)
        log_line(LOG_INFO, "stopped, having written %ju bytes", (uintmax_t)meter_bytes_written());
    log_flush();
    return good;
}

static bool load_and_run(struct invocation *invocation, struct error *error)
{
    struct settings settings;
    if (!passed_sockets_find(&invocation->sources.passed, error) ||
        !settings_load(&settings, &invocation->sources, error))
        return false;
    bool good = true;
    if (invocation->action == ACTION_CHECK)
        settings_print(&settings);
    else
        good = run(&settings, &invocation->sources, error);
    settings_free(&settings);
    return good;
}

static bool act(struct invocation *invocation, struct error *error)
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
    case ACTION_RELOAD:
        return reload_request_send(invocation->daemon, error);
    default:
        return load_and_run(invocation, error);
    }
}

int main(int argc, char **argv)
{
    tls_use_heap();
    reload_requests_hold();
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
