/* The settings whose names start with mqtt, as a whole. */
#pragma once

#include "daemon/access/certificates.h"
#include "daemon/mqtt/config.h"
#include "daemon/settings/credential.h"
#include "daemon/settings/types.h"

struct mqtt_settings {
    struct mqtt_config config;
    char password_file[PATH_MAX];
    struct certificates certificates;
    bool plain_login;
};

extern const struct setting_type type_broker, type_topics, type_prefix, type_name;

/* Checks that they fit together, and reads the files that they name. */
bool mqtt_settings_complete(struct mqtt_settings *settings, enum freshness demanded,
                            struct error *error);

/* Leaves `fresh` with the connection that `old` has, and renews its password and certificates only
 * if they are for the same. Says whether they are. */
bool mqtt_settings_succeed(struct mqtt_settings *fresh, struct mqtt_settings *old);
