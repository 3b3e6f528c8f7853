/* What has gone over MQTT since the daemon started. */
#pragma once

#include <stdint.h>

struct mqtt_tally {
    uint64_t received, ignored; /* of which the latter were retained, empty or our own */
    uint64_t published, dropped;
    uint64_t losses; /* of a connection, or of an attempt at one */
};
