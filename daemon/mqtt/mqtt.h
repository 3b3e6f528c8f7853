/* Records from an MQTT broker, and predictions and events back to it. */
#pragma once

#include "daemon/mqtt/receiver.h"
#include "daemon/net/server.h"

/* It holds the server until it has stopped. */
struct mqtt {
    struct server *server;
    const struct mqtt_config *config; /* NULL unless it has been started */
    bool stopping;
    struct mqtt_tally tally;
    struct session session;
    struct receiver receiver;
    struct publisher publisher;
};

/* `mqtt` starts as zero. It does nothing if no broker is named, and never waits for one. `config`
 * stays where it is, and is read afresh for each connection. */
bool mqtt_start(struct mqtt *mqtt, struct server *server, const struct mqtt_config *config,
                const char *folder, struct error *error);

/* Whether each connection that it needs is up. */
bool mqtt_is_connected(const struct mqtt *mqtt);

void mqtt_stop(struct mqtt *mqtt);
