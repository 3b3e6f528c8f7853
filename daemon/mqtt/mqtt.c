#include "daemon/mqtt/mqtt.h"

static bool receives(const struct mqtt *mqtt)
{
    return mqtt->config->topics.count > 0;
}

static bool publishes(const struct mqtt *mqtt)
{
    return mqtt->config->prefix[0];
}

static void on_publisher_closed(struct publisher *publisher)
{
    server_release(OWNER_OF(publisher, struct mqtt, publisher)->server);
}

/* The publisher goes last, since the last messages have predictions too. */
static void on_receiver_closed(struct receiver *receiver)
{
    struct mqtt *mqtt = OWNER_OF(receiver, struct mqtt, receiver);
    if (publishes(mqtt))
        publisher_close(&mqtt->publisher);
    else
        server_release(mqtt->server);
}

static void open_links(struct mqtt *mqtt, uv_loop_t *loop, struct service *service)
{
    mqtt->publisher = (struct publisher){
        .service = service, .tally = &mqtt->tally, .on_closed = on_publisher_closed};
    mqtt->receiver = (struct receiver){
        .service = service, .tally = &mqtt->tally, .on_closed = on_receiver_closed};
    if (publishes(mqtt))
        publisher_open(&mqtt->publisher, loop, mqtt->config, mqtt->session.client_id);
    if (receives(mqtt))
        receiver_open(&mqtt->receiver, loop, mqtt->config, &mqtt->session,
                      publishes(mqtt) ? &mqtt->publisher : NULL);
}

bool mqtt_start(struct mqtt *mqtt, struct server *server, const struct mqtt_config *config,
                const char *folder, struct error *error)
{
    if (!config->broker.url[0])
        return true;
    if (!session_load(&mqtt->session, folder, config, error))
        return false;
    mosquitto_lib_init();
    mqtt->server = server;
    mqtt->config = config;
    server_hold(server);
    open_links(mqtt, server->loop, server->service);
    return true;
}

bool mqtt_is_connected(const struct mqtt *mqtt)
{
    return mqtt->config && (!receives(mqtt) || mqtt->receiver.link.state == LINK_UP) &&
           (!publishes(mqtt) || mqtt->publisher.link.state == LINK_UP);
}

void mqtt_stop(struct mqtt *mqtt)
{
    if (!mqtt->config || mqtt->stopping)
        return;
    mqtt->stopping = true;
    if (receives(mqtt))
        receiver_close(&mqtt->receiver);
    else
        publisher_close(&mqtt->publisher);
}
