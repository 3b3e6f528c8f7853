/* What systemd is told: readiness, a line of status, and that the loop still turns. Without
 * systemd all of it does nothing, and without a watchdog there is no timer. */
#pragma once

#include "daemon/net/server.h"

struct notifier {
    const struct server *server;
    const char *remark; /* on the latest reload, or NULL */
    uv_timer_t watchdog;
};

void notifier_init(struct notifier *notifier, const struct server *server);
void notifier_ready(struct notifier *notifier, const char *remark);
void notifier_reloading(void);
void notifier_stopping(void);
void notifier_close(struct notifier *notifier);
