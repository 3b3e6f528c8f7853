/* A connection to the broker, on the loop, that is made again whenever it is lost.
 *
 * It tries MQTT 5 first, and 3.1.1 if the broker will have none of that. Each attempt has a new
 * client, so nothing that was queued for one connection is written to the next. */
#pragma once

#include "daemon/mqtt/dial.h"

#include <uv.h>

struct link;

/* `on_connected`, `may_read` and `may_write` may be NULL. */
struct link_hooks {
    void (*equip)(struct mosquitto *client); /* with callbacks, which no callback may set */
    void (*on_connected)(struct link *link);
    void (*on_lost)(struct link *link);
    bool (*may_read)(struct link *link);
    bool (*may_write)(struct link *link);
    void (*on_served)(struct link *link); /* after it has read and written */
    void (*on_closed)(struct link *link);
};

struct link {
    const struct mqtt_config *config;
    const struct link_hooks *hooks;
    const char *purpose; /* for the log */
    struct dial_terms terms;

    enum { LINK_AWAY, LINK_RINGING, LINK_GREETING, LINK_UP, LINK_LEAVING, LINK_CLOSED } state;
    struct dial *dial;
    uint64_t arrivals; /* its owner counts messages here, which shows that reading gets somewhere */

    uv_timer_t timer;
    struct poller *poller;
    uint64_t backoff_ms, keep_alive_ms, up_since, written_at;
    char told[sizeof((struct dial *)NULL)->cause]; /* the cause last logged */
};

/* Set the first four members, less the version, and leave the rest zero. */
void link_open(struct link *link, uv_loop_t *loop);

/* For when something has been queued, or the answer of a hook may have changed. */
void link_refresh(struct link *link);

/* Whether it has been silent for so long that the broker will soon hang up. */
bool link_must_write(const struct link *link);

/* Writes what is queued now, if it may. */
void link_flush(struct link *link);

/* Writes what is queued and takes its leave, if it may write; else it just hangs up. */
void link_close(struct link *link);

static inline struct link *link_of(void *user_data)
{
    return ((struct dial *)user_data)->owner;
}
