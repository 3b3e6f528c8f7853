/* One connection of libmosquitto's, from the attempt to make it until it is freed.
 *
 * The only call that can ask for a lasting MQTT 5 session blocks, while it looks the name up and
 * while it connects. So that call has a thread, which ends with it. */
#pragma once

#include "daemon/mqtt/config.h"
#include "proto/errors.h"

#include <mosquitto.h>
#include <pthread.h>

struct dial_terms {
    const char *client_id;
    bool lasting;       /* the broker keeps its messages while it is away */
    int version;        /* of the protocol */
    uint64_t silence_s; /* how long it may have to write nothing */
};

/* It is the user data of the library's callbacks. */
struct dial {
    struct mosquitto *client;
    void *owner;
    char cause[160]; /* of the first failure, or "" */
    bool explained;  /* the cause is sure; else the two sides may not speak the same protocol */

    struct broker broker;
    uint16_t keep_alive_s; /* as asked for */
    mosquitto_property *properties;
    pthread_t thread;
    bool ringing;
};

/* The client writes only in mosquitto_loop_write. NULL if memory or threads ran out. */
struct dial *dial_start(const struct mqtt_config *config, struct dial_terms terms, void *owner);

/* Until it is, nothing in it may be touched. Then it has a socket, or a cause. */
bool dial_is_over(struct dial *dial);

/* Each notes a cause, unless there is one. `outcome` is what the library has just returned. */
void dial_blame(struct dial *dial, const char *cause);
bool dial_check(struct dial *dial, int outcome);

/* One that goes on ringing is left behind, so only a daemon that is stopping may free such. */
void dial_free(struct dial *dial);
