/* Everything that serves clients, as one. */
#pragma once

#include "daemon/http/http.h"
#include "daemon/mqtt/mqtt.h"
#include "daemon/settings/settings.h"

struct protocols {
    struct server server;
    struct http http;
    struct mqtt mqtt; /* starts as zero */
};

void protocols_start(struct protocols *protocols, uv_loop_t *loop, struct service *service);
bool protocols_listen(struct protocols *protocols, const struct settings *settings,
                      struct error *error);

/* Holds the clients that are connected to a policy that has changed. */
void protocols_reconsider(struct protocols *protocols);

/* Finishes the calls under way, and then stops the service. */
void protocols_stop(struct protocols *protocols);
