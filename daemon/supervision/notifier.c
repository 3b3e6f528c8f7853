#include "daemon/supervision/notifier.h"

#include "daemon/log.h"

#include <systemd/sd-daemon.h>

/* The figures are left out unless the watchdog's timer is there to keep them true. */
static void describe(const struct notifier *notifier, char *status, size_t size)
{
    const struct service *service = notifier->server->service;
    if (!uv_is_active((const uv_handle_t *)&notifier->watchdog))
        snprintf(status, size, "Serving");
    else
        snprintf(status, size,
                 "%s%zu model(s), %zu client(s), %ju sample(s) learnt, %zu of %zu MiB",
                 service->committer.failing ? "Cannot save changes; " : "",
                 service->registry.roster.count, notifier->server->open_count,
                 (uintmax_t)service->tally.learned, heap_used() >> 20,
                 service->policy->most_memory >> 20);
}

static void report(const struct notifier *notifier, const char *news)
{
    char status[160];
    describe(notifier, status, sizeof status);
    sd_notifyf(0, "%s\nSTATUS=%s%s%s", news, status, notifier->remark ? "; " : "",
               notifier->remark ? notifier->remark : "");
}

static void on_watchdog(uv_timer_t *timer)
{
    const struct notifier *notifier = timer->data;
    if (notifier->server->stopping)
        sd_notify(0, "WATCHDOG=1");
    else
        report(notifier, "WATCHDOG=1");
    log_flush();
}

void notifier_init(struct notifier *notifier, const struct server *server)
{
    uint64_t microseconds;
    *notifier = (struct notifier){.server = server};
    uv_timer_init(server->loop, &notifier->watchdog);
    uv_unref((uv_handle_t *)&notifier->watchdog);
    notifier->watchdog.data = notifier;
    if (sd_watchdog_enabled(0, &microseconds) > 0) {
        uint64_t half_ms = microseconds / 2000 + 1;
        uv_timer_start(&notifier->watchdog, on_watchdog, half_ms, half_ms);
    }
}

void notifier_ready(struct notifier *notifier, const char *remark)
{
    notifier->remark = remark;
    report(notifier, "READY=1");
}

void notifier_reloading(void)
{
    sd_notify(0, "RELOADING=1");
}

void notifier_stopping(void)
{
    sd_notify(0, "STOPPING=1\nSTATUS=Saving the models");
}

void notifier_close(struct notifier *notifier)
{
    uv_close((uv_handle_t *)&notifier->watchdog, NULL);
}
