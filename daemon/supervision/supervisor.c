#include "daemon/supervision/supervisor.h"

#include "daemon/supervision/notifier.h"
#include "daemon/supervision/protocols.h"
#include "daemon/supervision/provisioner.h"
#include "daemon/supervision/reload_request.h"

#include <unistd.h>

static const int stop_signals[] = {SIGTERM, SIGINT};

struct supervisor {
    struct settings *settings;
    const struct settings_sources *sources;
    struct protocols protocols;
    struct notifier notifier;
    struct provisioner provisioner; /* it holds the server while it works */

    uv_signal_t stops[COUNT_OF(stop_signals)];
    int requests;
    uv_poll_t request_watch; /* stopped while one is being met, so that the next waits */
    struct reload_request request;

    bool listening, failed;
    struct error *error;
};

static void stop(struct supervisor *supervisor)
{
    notifier_stopping();
    uv_poll_stop(&supervisor->request_watch);
    provisioner_cancel(&supervisor->provisioner);
    protocols_stop(&supervisor->protocols);
}

static void on_stop_signal(uv_signal_t *signal, int number)
{
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    stop(signal->data);
}

static void provision(struct supervisor *supervisor)
{
    uv_poll_stop(&supervisor->request_watch);
    server_hold(&supervisor->protocols.server);
    provisioner_start(&supervisor->provisioner, supervisor->settings->models);
}

static void enforce(struct supervisor *supervisor)
{
    const struct settings *settings = supervisor->settings;
    struct service *service = supervisor->protocols.server.service;
    log_set_threshold(settings->log_level);
    heap_cap_tables(settings->policy.most_memory);
    loader_make_room(&service->loader, 0);
    committer_reconsider(&service->committer);
    protocols_reconsider(&supervisor->protocols);
}

static void reload(struct supervisor *supervisor)
{
    struct error error;
    notifier_reloading();
    if (settings_reload(supervisor->settings, supervisor->sources, &error)) {
        enforce(supervisor);
        provision(supervisor);
        return;
    }
    log_line(LOG_ERROR, "cannot reload, so the old settings and tokens stay in force: %s",
             error.message);
    notifier_ready(&supervisor->notifier, "the last reload failed");
    reload_request_answer(supervisor->request, false);
}

static void on_request(uv_poll_t *watch, int status, int events)
{
    struct supervisor *supervisor = watch->data;
    (void)status, (void)events;
    if (reload_request_read(supervisor->requests, &supervisor->request))
        reload(supervisor);
}

/* The end of a start, and of a reload. */
static void become_ready(struct supervisor *supervisor)
{
    if (supervisor->listening) {
        log_line(LOG_INFO, "the settings are reloaded");
    } else if (!protocols_listen(&supervisor->protocols, supervisor->settings, supervisor->error)) {
        supervisor->failed = true;
        stop(supervisor);
        return;
    }
    supervisor->listening = true;
    notifier_ready(&supervisor->notifier, NULL);
    reload_request_answer(supervisor->request, true);
    uv_poll_start(&supervisor->request_watch, UV_READABLE, on_request);
}

static void on_provisioned(struct provisioner *provisioner)
{
    struct supervisor *supervisor = OWNER_OF(provisioner, struct supervisor, provisioner);
    if (!provisioner->cancelled)
        become_ready(supervisor);
    server_release(&supervisor->protocols.server);
}

static bool watch_requests(struct supervisor *supervisor, uv_loop_t *loop, struct error *error)
{
    supervisor->requests = reload_requests_open(error);
    if (supervisor->requests < 0)
        return false;
    if (uv_poll_init(loop, &supervisor->request_watch, supervisor->requests) != 0) {
        close(supervisor->requests);
        return FAIL_MEMORY(error);
    }
    supervisor->request_watch.data = supervisor;
    return true;
}

static void watch_stops(struct supervisor *supervisor, uv_loop_t *loop)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_t *signal = &supervisor->stops[i];
        uv_signal_init(loop, signal);
        signal->data = supervisor;
        uv_signal_start(signal, on_stop_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)signal);
    }
}

static void close_all(struct supervisor *supervisor)
{
    provisioner_close(&supervisor->provisioner);
    notifier_close(&supervisor->notifier);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&supervisor->stops[i], NULL);
    uv_close((uv_handle_t *)&supervisor->request_watch, NULL);
    close(supervisor->requests);
}

bool supervisor_run(uv_loop_t *loop, struct service *service, struct settings *settings,
                    const struct settings_sources *sources, struct error *error)
{
    struct supervisor supervisor = {.settings = settings, .sources = sources, .error = error};
    if (!watch_requests(&supervisor, loop, error)) {
        service_stop(service);
        return false;
    }
    watch_stops(&supervisor, loop);
    protocols_start(&supervisor.protocols, loop, service);
    notifier_init(&supervisor.notifier, &supervisor.protocols.server);
    provisioner_init(&supervisor.provisioner, loop, service, on_provisioned);
    provision(&supervisor);
    uv_run(loop, UV_RUN_DEFAULT);

    close_all(&supervisor);
    uv_run(loop, UV_RUN_DEFAULT);
    return !supervisor.failed;
}
