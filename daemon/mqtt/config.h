/* Which broker to use, and how. The settings fill it in. */
#pragma once

#include <openssl/types.h>
#include <stdbool.h>
#include <string.h>

enum { MQTT_TEXT_SIZE = 256, MQTT_MOST_TOPICS = 64, MQTT_PASSWORD_SIZE = 4096 };

struct broker {
    char url[MQTT_TEXT_SIZE]; /* "" if there is none */
    char host[MQTT_TEXT_SIZE];
    int port;
    bool uses_tls;
};

struct topics {
    char each[MQTT_MOST_TOPICS][MQTT_TEXT_SIZE];
    size_t count;
};

/* A text that is not set is "". */
struct mqtt_config {
    struct broker broker;
    struct topics topics;
    char prefix[MQTT_TEXT_SIZE], client_id[MQTT_TEXT_SIZE], user[MQTT_TEXT_SIZE];

    /* A reload may renew these. */
    char password[MQTT_PASSWORD_SIZE];
    SSL_CTX *tls;
};

/* Whether it lies under the prefix of what the daemon publishes. */
static inline bool mqtt_is_own_topic(const struct mqtt_config *config, const char *topic)
{
    size_t size = strlen(config->prefix);
    return size > 0 && strncmp(topic, config->prefix, size) == 0 && topic[size] == '/';
}
