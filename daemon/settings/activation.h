/* Listening sockets that systemd has passed. They count as settings, and meet the same checks. */
#pragma once

#include "daemon/settings/endpoints.h"

struct passed_sockets {
    struct endpoints of[PROTOCOLS]; /* one that is named after none serves MessagePack-RPC */
};

/* `passed` starts as zero. */
bool passed_sockets_find(struct passed_sockets *passed, struct error *error);

/* Adds them to the endpoints of the settings. An address that one has is not opened again. */
bool passed_sockets_join(const struct passed_sockets *passed, struct endpoints all[PROTOCOLS],
                         struct error *error);
