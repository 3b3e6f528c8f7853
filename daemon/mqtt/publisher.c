#include "daemon/mqtt/publisher.h"

#include "daemon/api/alarm.h"
#include "daemon/json/arena.h"
#include "daemon/json/print.h"
#include "daemon/log.h"
#include "proto/frame.h"
#include "proto/json.h"

#include <mqtt_protocol.h>

enum { MOST_QUEUED_BYTES = 4 << 20, MOST_IN_FLIGHT = 1024 };
/* An alarm is a state, so the broker retains it for those who subscribe later. */
enum kind { KIND_PREDICTION, KIND_EVENT, KIND_STATE };
enum { PUBLISHED_EVENTS = EVENT_BIT(EVENT_DRIFT) | EVENT_BIT(EVENT_ALARM) };

static struct publisher *publisher_of(struct link *link)
{
    return OWNER_OF(link, struct publisher, link);
}

static void drop(struct publisher *publisher, const char *cause)
{
    publisher->tally->dropped++;
    log_line(LOG_WARNING, "a message for %s is dropped: %s", publisher->link.config->broker.url,
             cause);
}

static void hand_over_next(struct publisher *publisher)
{
    const char *kind = publisher->queue.bytes + publisher->next, *topic = kind + 1;
    struct text json = text_of(topic + strlen(topic) + 1);
    publisher->next = (size_t)(json.bytes + json.size + 1 - publisher->queue.bytes);
    int outcome = mosquitto_publish(publisher->link.dial->client, NULL, topic, (int)json.size,
                                    json.bytes, *kind != KIND_PREDICTION, *kind == KIND_STATE);
    if (outcome == MOSQ_ERR_SUCCESS)
        publisher->in_flight++;
    else
        drop(publisher, mosquitto_strerror(outcome));
}

static void hand_over(struct publisher *publisher, size_t most_in_flight)
{
    while (publisher->link.state == LINK_UP && publisher->next < publisher->queue.size &&
           publisher->in_flight < most_in_flight)
        hand_over_next(publisher);
    if (publisher->next > publisher->queue.size / 2) {
        buffer_drop_front(&publisher->queue, publisher->next);
        publisher->next = 0;
    }
    link_refresh(&publisher->link);
}

/* A topic that is published to may hold no wildcard. */
static void append_level(struct buffer *out, const msgpack_object *name)
{
    struct text text = value_text(name);
    buffer_append(out, "/", 1);
    for (size_t i = 0; i < text.size; i++)
        buffer_append(out, strchr("+#", text.bytes[i]) ? "_" : text.bytes + i, 1);
}

static bool append_json(struct buffer *out, const msgpack_object *map)
{
    arena_open(SIZE_MAX);
    json_t *tree = json_from_value(map);
    if (tree)
        print_json(out, tree);
    arena_close();
    buffer_append(out, "", 1);
    return tree && !out->failed;
}

static bool enqueue(struct publisher *publisher, const msgpack_object *map,
                    const msgpack_object *model)
{
    const msgpack_object *event = value_find(map, "event");
    const char *prefix = publisher->link.config->prefix;
    struct buffer *out = &publisher->queue;
    size_t start = out->size;
    buffer_append(out,
                  &(char){(char)(value_find(map, "raised") ? KIND_STATE
                                 : event                   ? KIND_EVENT
                                                           : KIND_PREDICTION)},
                  1);
    buffer_append(out, prefix, strlen(prefix));
    append_level(out, model);
    if (event)
        append_level(out, event);
    buffer_append(out, "", 1);
    if (append_json(out, map))
        return true;
    buffer_truncate(out, start);
    return false;
}

static bool decode(struct publisher *publisher, struct text packed, msgpack_object *map)
{
    struct error error;
    return (publisher->zone || (publisher->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE))) &&
           frame_decode(&packed, publisher->zone, map, &error);
}

static void publish(struct publisher *publisher, struct text packed, size_t most_queued)
{
    msgpack_object map;
    bool decoded = decode(publisher, packed, &map);
    const msgpack_object *model = decoded ? value_find(&map, "model") : NULL;
    if (decoded && !model)
        return;
    if (publisher->queue.size - publisher->next > most_queued)
        drop(publisher, "too many are waiting");
    else if (!decoded || !enqueue(publisher, &map, model))
        drop(publisher, "out of memory");
    hand_over(publisher, MOST_IN_FLIGHT);
}

/* Events are rarer and matter more, so predictions leave them room. */
void publisher_predict(struct publisher *publisher, struct text result)
{
    publish(publisher, result, MOST_QUEUED_BYTES / 2);
}

static void hear(struct follower *follower, struct text event)
{
    publish(OWNER_OF(follower, struct publisher, follower), event, MOST_QUEUED_BYTES);
}

static bool has_room(struct follower *follower)
{
    (void)follower;
    return true;
}

static void on_published(struct mosquitto *client, void *dial, int id, int code,
                         const mosquitto_property *properties)
{
    struct publisher *publisher = publisher_of(link_of(dial));
    (void)client, (void)id, (void)properties;
    publisher->in_flight--;
    if (code >= MQTT_RC_UNSPECIFIED)
        drop(publisher, mosquitto_reason_string(code));
    else
        publisher->tally->published++;
}

static void equip(struct mosquitto *client)
{
    mosquitto_publish_v5_callback_set(client, on_published);
}

/* The broker may have lost them, or have been away when they changed. */
static void on_connected(struct link *link)
{
    struct publisher *publisher = publisher_of(link);
    struct service *service = publisher->service;
    for (const struct raised *each = service->registry.alarms.by_model; each;
         each = each->hh.next) {
        alarm_write_event(&service->audience, each->model, each->alarm);
        audience_tell(&service->audience, &publisher->follower);
    }
}

static void on_lost(struct link *link)
{
    struct publisher *publisher = publisher_of(link);
    publisher->tally->losses++;
    publisher->tally->dropped += publisher->in_flight;
    publisher->in_flight = 0;
}

static void on_served(struct link *link)
{
    hand_over(publisher_of(link), MOST_IN_FLIGHT);
}

static void on_closed(struct link *link)
{
    struct publisher *publisher = publisher_of(link);
    buffer_free(&publisher->queue);
    if (publisher->zone)
        msgpack_zone_free(publisher->zone);
    publisher->on_closed(publisher);
}

void publisher_open(struct publisher *publisher, uv_loop_t *loop, const struct mqtt_config *config,
                    const char *client_id)
{
    static const struct link_hooks hooks = {.equip = equip,
                                            .on_connected = on_connected,
                                            .on_lost = on_lost,
                                            .on_served = on_served,
                                            .on_closed = on_closed};
    snprintf(publisher->client_id, sizeof publisher->client_id, "%sout", client_id);
    publisher->link = (struct link){.config = config,
                                    .hooks = &hooks,
                                    .purpose = "for publishing",
                                    .terms.client_id = publisher->client_id};
    publisher->follower = (struct follower){
        .model = "*", .events = PUBLISHED_EVENTS, .has_room = has_room, .hear = hear};
    audience_join(&publisher->service->audience, &publisher->follower);
    link_open(&publisher->link, loop);
}

void publisher_close(struct publisher *publisher)
{
    audience_leave(&publisher->service->audience, &publisher->follower);
    hand_over(publisher, SIZE_MAX);
    link_close(&publisher->link);
}
