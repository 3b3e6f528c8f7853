#include "daemon/mqtt/subscription.h"

#include "daemon/log.h"
#include "proto/text.h"

#include <mqtt_protocol.h>

enum { WANTED_QOS = 1 };

static void on_subscribed(struct mosquitto *client, void *dial, int id, int count, const int *codes)
{
    const struct topics *topics = &link_of(dial)->config->topics;
    (void)client, (void)id;
    for (size_t i = 0; i < topics->count && i < (size_t)count; i++) {
        struct quoted topic = text_quote(text_of(topics->each[i]));
        if (codes[i] >= MQTT_RC_UNSPECIFIED)
            log_line(LOG_ERROR, "the broker refused the subscription to %s: %s", topic.string,
                     mosquitto_reason_string(codes[i]));
        else if (codes[i] < WANTED_QOS)
            log_line(LOG_WARNING, "subscribed to %s, but only at QoS 0, so messages can be lost",
                     topic.string);
        else
            log_line(LOG_INFO, "subscribed to %s", topic.string);
    }
}

void subscription_equip(struct mosquitto *client)
{
    mosquitto_subscribe_callback_set(client, on_subscribed);
}

/* The new come first, so that where they overlap the old there is no gap. */
void subscription_renew(struct link *link, const struct topics *former)
{
    const struct topics *topics = &link->config->topics;
    struct mosquitto *client = link->dial->client;
    char *filters[MQTT_MOST_TOPICS];
    for (size_t i = 0; i < topics->count; i++)
        filters[i] = (char *)topics->each[i];
    dial_check(link->dial, mosquitto_subscribe_multiple(client, NULL, (int)topics->count, filters,
                                                        WANTED_QOS, 0, NULL));
    for (size_t i = 0; i < former->count; i++)
        mosquitto_unsubscribe(client, NULL, former->each[i]);
}
