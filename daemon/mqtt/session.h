/* What must be remembered of the session that the broker keeps: the file mqtt.session.
 *
 * Its first line is the default client id, made at random. Each other line is a topic that has
 * been subscribed to at some time, and which the broker goes on sending until told otherwise. */
#pragma once

#include "daemon/mqtt/config.h"
#include "proto/errors.h"

struct session {
    char client_id[MQTT_TEXT_SIZE];
    struct topics former; /* the latest of those that are no longer wanted */
};

/* `session` starts as zero. The file is brought up to date first. */
bool session_load(struct session *session, const char *folder, const struct mqtt_config *config,
                  struct error *error);
