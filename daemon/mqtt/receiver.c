#include "daemon/mqtt/receiver.h"

#include "daemon/mqtt/subscription.h"

enum { MOST_INBOX_BYTES = 128 << 10, PAUSE_MS = 200 };

static struct receiver *receiver_of(struct link *link)
{
    return OWNER_OF(link, struct receiver, link);
}

/* `retain` marks only the old message that each subscribing brings, and never a live one. */
static void on_message(struct mosquitto *client, void *dial,
                       const struct mosquitto_message *message)
{
    struct link *link = link_of(dial);
    struct receiver *receiver = receiver_of(link);
    struct text json = {message->payload, (size_t)message->payloadlen};
    (void)client;
    link->arrivals++;
    receiver->tally->received++;
    if (message->qos > 0)
        pace_owe(&receiver->pace, uv_now(link->timer.loop), receiver->service->committer.started);
    if (message->retain || json.size == 0 || mqtt_is_own_topic(link->config, message->topic))
        receiver->tally->ignored++;
    else if (!inbox_add(&receiver->inbox, message->topic, json))
        dial_check(dial, MOSQ_ERR_NOMEM); /* which ends the connection, with nothing written */
}

static bool may_read(struct link *link)
{
    const struct receiver *receiver = receiver_of(link);
    return receiver->state == INBOX_EMPTY && receiver->inbox.bytes < MOST_INBOX_BYTES &&
           !receiver->settling && !receiver->stopping &&
           !pace_has_ride(&receiver->pace, receiver->service->committer.started);
}

static bool may_write(struct link *link)
{
    return receiver_of(link)->pace.owed == 0;
}

static void on_pause_over(uv_timer_t *pause);

static void keep_awake(uv_idle_t *spin)
{
    (void)spin;
}

static void enter(struct receiver *receiver, enum inbox_state state)
{
    receiver->state = state;
    if (state == INBOX_BUSY)
        uv_idle_start(&receiver->spin, keep_awake);
    if (state == INBOX_STUCK)
        uv_timer_start(&receiver->pause, on_pause_over, PAUSE_MS, 0);
}

static void on_woken(struct turn *turn)
{
    enter(OWNER_OF(turn, struct receiver, inbox.call.turn), INBOX_BUSY);
}

static void on_pause_over(uv_timer_t *pause)
{
    enter(pause->data, INBOX_BUSY);
}

static bool should_settle(struct receiver *receiver)
{
    struct pace *pace = &receiver->pace;
    return pace->owed > 0 &&
           (receiver->stopping || pace_has_ride(pace, receiver->service->committer.started) ||
            pace_must_hasten(pace, uv_now(receiver->spin.loop), link_must_write(&receiver->link)));
}

static void settle(struct receiver *receiver)
{
    struct committer *committer = &receiver->service->committer;
    if (receiver->inbox.commit > committer->started)
        committer_await(committer);
    if (receiver->inbox.commit > committer->durable)
        return;
    receiver->settling = false;
    pace_settle(&receiver->pace, uv_now(receiver->spin.loop));
    link_flush(&receiver->link);
}

static bool may_close(const struct receiver *receiver)
{
    if (receiver->state == INBOX_EMPTY)
        return !receiver->settling || receiver->service->committer.failing;
    return receiver->state == INBOX_STUCK;
}

static void close_all(struct receiver *receiver)
{
    uv_close((uv_handle_t *)&receiver->round_end, NULL);
    uv_close((uv_handle_t *)&receiver->spin, NULL);
    uv_close((uv_handle_t *)&receiver->pause, NULL);
    uv_close((uv_handle_t *)&receiver->silence, NULL);
    inbox_free(&receiver->inbox);
    link_close(&receiver->link);
}

/* Nothing is written between two commits, which the broker must not take for a dead connection. */
static void heed_interval(struct receiver *receiver)
{
    receiver->pace.interval = (uint64_t)receiver->service->policy->commit_interval_ms;
    receiver->link.terms.silence_s = 2 * receiver->pace.interval / 1000;
}

/* Whatever it waits for, commits included, wakes the loop, and so leads here. */
static void on_round_end(uv_check_t *round_end)
{
    struct receiver *receiver = round_end->data;
    heed_interval(receiver);
    if (receiver->inbox.letters &&
        (receiver->state == INBOX_EMPTY || receiver->state == INBOX_BUSY))
        enter(receiver, inbox_work(&receiver->inbox));
    if (receiver->state != INBOX_BUSY)
        uv_idle_stop(&receiver->spin);
    if (receiver->state == INBOX_EMPTY) {
        receiver->settling = receiver->settling || should_settle(receiver);
        if (receiver->settling)
            settle(receiver);
    }
    if (receiver->stopping && may_close(receiver))
        close_all(receiver);
    else
        link_refresh(&receiver->link);
}

/* The round that this starts must not sleep, so that anything that has come is read first. */
static void on_silence(uv_timer_t *silence)
{
    uv_idle_start(&((struct receiver *)silence->data)->spin, keep_awake);
}

static void on_served(struct link *link)
{
    struct receiver *receiver = receiver_of(link);
    if (receiver->pace.owed > 0)
        uv_timer_start(&receiver->silence, on_silence, pace_patience(&receiver->pace), 0);
}

static void equip(struct mosquitto *client)
{
    mosquitto_message_callback_set(client, on_message);
    subscription_equip(client);
}

static void on_connected(struct link *link)
{
    subscription_renew(link, &receiver_of(link)->session->former);
}

static void on_lost(struct link *link)
{
    struct receiver *receiver = receiver_of(link);
    receiver->tally->losses++;
    receiver->pace = (struct pace){0};
    receiver->settling = false;
}

static void on_closed(struct link *link)
{
    receiver_of(link)->on_closed(receiver_of(link));
}

void receiver_open(struct receiver *receiver, uv_loop_t *loop, const struct mqtt_config *config,
                   const struct session *session, struct publisher *publisher)
{
    static const struct link_hooks hooks = {equip,     on_connected, on_lost,  may_read,
                                            may_write, on_served,    on_closed};
    receiver->session = session;
    receiver->link = (struct link){.config = config,
                                   .hooks = &hooks,
                                   .purpose = "for receiving",
                                   .terms = {.client_id = session->client_id, .lasting = true}};
    inbox_init(&receiver->inbox, receiver->service, publisher, on_woken);
    uv_check_init(loop, &receiver->round_end);
    uv_idle_init(loop, &receiver->spin);
    uv_timer_init(loop, &receiver->pause);
    uv_timer_init(loop, &receiver->silence);
    receiver->round_end.data = receiver->pause.data = receiver->silence.data = receiver;
    uv_check_start(&receiver->round_end, on_round_end);
    heed_interval(receiver);
    link_open(&receiver->link, loop);
}

void receiver_close(struct receiver *receiver)
{
    receiver->stopping = true;
    uv_idle_start(&receiver->spin, keep_awake);
}
