#include "daemon/mqtt/link.h"

#include "daemon/log.h"
#include "daemon/mqtt/poller.h"
#include "proto/text.h"

#include <mqtt_protocol.h>
#include <openssl/ssl.h>

enum {
    FIRST_BACKOFF_MS = 100,
    LONGEST_BACKOFF_MS = 10000,
    RING_CHECK_MS = 5,
    TICK_MS = 1000,
    FAREWELL_MS = 2000,
    READS_A_TURN = 256,
};

static void on_timer(uv_timer_t *timer);
static void on_event(uv_poll_t *poll, int status, int events);

static bool may_read(struct link *link)
{
    return link->state != LINK_UP || !link->hooks->may_read || link->hooks->may_read(link);
}

static bool may_write(struct link *link)
{
    return !link->hooks->may_write || link->hooks->may_write(link);
}

static void hang_up(struct link *link)
{
    if (link->poller)
        poller_free(link->poller);
    if (link->dial)
        dial_free(link->dial);
    link->poller = NULL;
    link->dial = NULL;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct link *link = timer->data;
    link->hooks->on_closed(link);
}

static void finish(struct link *link)
{
    hang_up(link);
    link->state = LINK_CLOSED;
    uv_close((uv_handle_t *)&link->timer, on_timer_closed);
}

static const char *hint(const struct link *link)
{
    if (!link->dial || link->dial->explained)
        return "";
    return link->config->tls ? "; it may want an mqtt_certificate, or be at mqtt://"
                             : "; it may be at mqtts://";
}

static void tell(struct link *link, const char *cause)
{
    if (strcmp(cause, link->told) != 0)
        log_line(LOG_WARNING, "%s %s %s, and will keep trying: %s%s",
                 link->state == LINK_UP ? "lost the connection to" : "cannot connect to",
                 link->config->broker.url, link->purpose, cause, hint(link));
    snprintf(link->told, sizeof link->told, "%s", cause);
}

/* Only a connection that has lasted resets the wait, so two with one id do not race each other. */
static void back_off(struct link *link)
{
    if (link->state == LINK_UP && uv_now(link->timer.loop) - link->up_since > LONGEST_BACKOFF_MS)
        link->backoff_ms = FIRST_BACKOFF_MS;
    uv_timer_start(&link->timer, on_timer, link->backoff_ms, 0);
    link->backoff_ms *= 2;
    if (link->backoff_ms > LONGEST_BACKOFF_MS)
        link->backoff_ms = LONGEST_BACKOFF_MS;
}

/* Some older brokers hang up on MQTT 5 without a word. */
static void lose(struct link *link)
{
    bool try_older = link->state == LINK_GREETING && link->dial && !link->dial->explained &&
                     link->terms.version == MQTT_PROTOCOL_V5;
    link->terms.version = try_older ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5;
    if (!try_older)
        tell(link, link->dial ? link->dial->cause : "out of memory");
    back_off(link);
    hang_up(link);
    link->state = LINK_AWAY;
    link->hooks->on_lost(link);
}

static void blame_broker(struct link *link, const char *deed, int code)
{
    char cause[sizeof link->told];
    bool modern = link->terms.version == MQTT_PROTOCOL_V5;
    snprintf(cause, sizeof cause, "%s: %s", deed,
             modern ? mosquitto_reason_string(code) : mosquitto_connack_string(code));
    dial_blame(link->dial, cause);
}

static void on_connect(struct mosquitto *client, void *dial, int code, int flags,
                       const mosquitto_property *properties)
{
    struct link *link = link_of(dial);
    uint16_t keep_alive_s = 0;
    link->dial->explained = code != MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
    if (code != 0) {
        blame_broker(link, "it refused the login", code);
        return;
    }
    mosquitto_log_callback_set(client, NULL); /* or each packet would be described */
    mosquitto_property_read_int16(properties, MQTT_PROP_SERVER_KEEP_ALIVE, &keep_alive_s, false);
    link->keep_alive_ms = (uint64_t)1000 * (keep_alive_s ? keep_alive_s : link->dial->keep_alive_s);
    link->state = LINK_UP;
    link->up_since = uv_now(link->timer.loop);
    link->told[0] = '\0';
    log_line(LOG_INFO, "connected to %s %s, as %s, with MQTT %s%s", link->config->broker.url,
             link->purpose, QUOTE(text_of(link->terms.client_id)),
             link->terms.version == MQTT_PROTOCOL_V5 ? "5" : "3.1.1",
             flags & 1 ? "; the session goes on" : "");
    if (link->hooks->on_connected)
        link->hooks->on_connected(link);
}

/* Lesser codes are the library's own, and it returns those too. */
static void on_disconnect(struct mosquitto *client, void *dial, int code)
{
    (void)client;
    if (code >= MQTT_RC_UNSPECIFIED)
        blame_broker(link_of(dial), "it ended the connection", code);
}

static bool check(struct link *link, int outcome)
{
    if (dial_check(link->dial, outcome) && mosquitto_socket(link->dial->client) < 0)
        dial_check(link->dial, MOSQ_ERR_CONN_LOST);
    return !link->dial->cause[0];
}

/* What TLS has decrypted already would wake no poll. */
static bool read_some(struct link *link)
{
    struct mosquitto *client = link->dial->client;
    bool pending = false, arriving = true;
    for (int i = 0; pending || (arriving && i < READS_A_TURN && may_read(link)); i++) {
        uint64_t before = link->arrivals;
        if (!check(link, mosquitto_loop_read(client, 1)))
            return false;
        arriving = link->arrivals != before;
        pending = mosquitto_ssl_get(client) && SSL_pending(mosquitto_ssl_get(client)) > 0;
    }
    return true;
}

static bool has_to_write(struct link *link)
{
    return mosquitto_want_write(link->dial->client) && may_write(link);
}

static bool write_some(struct link *link)
{
    if (!has_to_write(link))
        return true;
    poller_cork(link->poller, true);
    bool good = check(link, mosquitto_loop_write(link->dial->client, 1));
    poller_cork(link->poller, false);
    link->written_at = uv_now(link->timer.loop);
    return good;
}

bool link_must_write(const struct link *link)
{
    return uv_now(link->timer.loop) - link->written_at >= link->keep_alive_ms;
}

void link_refresh(struct link *link)
{
    if (link->state != LINK_GREETING && link->state != LINK_UP)
        return;
    int events = (may_read(link) ? UV_READABLE : 0) | (has_to_write(link) ? UV_WRITABLE : 0) |
                 (link->state == LINK_GREETING ? UV_DISCONNECT : 0);
    poller_for(link->poller, events, on_event);
}

static void conclude(struct link *link, bool good)
{
    if (!good)
        lose(link);
    link_refresh(link);
}

void link_flush(struct link *link)
{
    if (link->state == LINK_UP)
        conclude(link, write_some(link));
}

/* To close with messages unread would reset the connection, and the broker might never read the
 * last acknowledgements. So this waits for the broker to close it. */
static void go_on_leaving(struct link *link)
{
    bool writing = mosquitto_socket(link->dial->client) >= 0 && write_some(link);
    poller_for(link->poller, UV_READABLE | (writing ? UV_WRITABLE : 0), on_event);
    if (!poller_discard(link->poller))
        finish(link);
}

/* In a TLS handshake, the library takes a broken socket for one that is not ready. */
static void on_event(uv_poll_t *poll, int status, int events)
{
    struct link *link = poll->data;
    if (link->state == LINK_LEAVING) {
        status < 0 ? finish(link) : go_on_leaving(link);
        return;
    }
    bool broken = status < 0 || events & UV_DISCONNECT;
    conclude(link,
             read_some(link) && (!broken || check(link, MOSQ_ERR_CONN_LOST)) && write_some(link));
    link->hooks->on_served(link);
}

static void ring(struct link *link)
{
    link->dial = dial_start(link->config, link->terms, link);
    link->state = LINK_RINGING;
    uv_timer_start(&link->timer, on_timer, 1, RING_CHECK_MS);
    conclude(link, link->dial);
}

static void greet(struct link *link)
{
    struct mosquitto *client = link->dial->client;
    if (check(link, MOSQ_ERR_SUCCESS))
        link->poller = poller_new(link->timer.loop, mosquitto_socket(client), link);
    if (link->poller) {
        mosquitto_connect_v5_callback_set(client, on_connect);
        mosquitto_disconnect_callback_set(client, on_disconnect);
        link->hooks->equip(client);
        link->state = LINK_GREETING;
        uv_timer_start(&link->timer, on_timer, TICK_MS, TICK_MS);
    }
    conclude(link, link->poller || check(link, MOSQ_ERR_NOMEM));
}

/* A ping that could not be sent would be taken for the broker's silence. */
static void on_timer(uv_timer_t *timer)
{
    struct link *link = timer->data;
    if (link->state == LINK_AWAY)
        ring(link);
    else if (link->state == LINK_LEAVING)
        finish(link);
    else if (link->state == LINK_RINGING && dial_is_over(link->dial))
        greet(link);
    else if (link->state != LINK_RINGING && may_write(link))
        conclude(link, check(link, mosquitto_loop_misc(link->dial->client)));
}

void link_open(struct link *link, uv_loop_t *loop)
{
    link->terms.version = MQTT_PROTOCOL_V5;
    link->backoff_ms = FIRST_BACKOFF_MS;
    uv_timer_init(loop, &link->timer);
    link->timer.data = link;
    ring(link);
}

void link_close(struct link *link)
{
    if (link->state != LINK_UP || !may_write(link) ||
        mosquitto_disconnect(link->dial->client) != MOSQ_ERR_SUCCESS) {
        finish(link);
        return;
    }
    link->state = LINK_LEAVING;
    uv_timer_start(&link->timer, on_timer, FAREWELL_MS, 0);
    go_on_leaving(link);
}
