#include "daemon/mqtt/dial.h"

#include "proto/heap.h"
#include "proto/limits.h"

#include <errno.h>
#include <mqtt_protocol.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <signal.h>

enum { LEAST_KEEP_ALIVE_S = 120, WINDOW = 65535 };
enum { SESSION_S = 7 * 24 * 60 * 60, LAST_WAIT_NS = 100000000, NS_A_SECOND = 1000000000 };

void dial_blame(struct dial *dial, const char *cause)
{
    if (!dial->cause[0])
        snprintf(dial->cause, sizeof dial->cause, "%s", cause);
}

bool dial_check(struct dial *dial, int outcome)
{
    if (outcome == MOSQ_ERR_EAI)
        dial_blame(dial, gai_strerror(errno));
    else if (outcome == MOSQ_ERR_KEEPALIVE)
        dial_blame(dial, "it does not answer");
    else if (outcome == MOSQ_ERR_CONN_LOST)
        dial_blame(dial, "it closed the connection");
    else if (outcome != MOSQ_ERR_SUCCESS)
        dial_blame(dial, mosquitto_strerror(outcome));
    return !dial->cause[0];
}

/* The library empties OpenSSL's queue of errors into its log, and keeps nothing. */
static void on_log(struct mosquitto *client, void *user_data, int level, const char *line)
{
    struct dial *dial = user_data;
    const SSL *tls = mosquitto_ssl_get(client);
    const char *colon = strrchr(line, ':');
    char cause[128];
    if (level != MOSQ_LOG_ERR || !tls)
        return;
    dial->explained = SSL_get_verify_result(tls) != X509_V_OK;
    if (!dial->explained)
        snprintf(cause, sizeof cause, "TLS failed: %s", colon ? colon + 1 : line);
    else
        snprintf(cause, sizeof cause, "its certificate is not trusted: %s",
                 X509_verify_cert_error_string(SSL_get_verify_result(tls)));
    dial_blame(dial, cause);
}

static void *ring(void *argument)
{
    struct dial *dial = argument;
    int outcome = mosquitto_connect_bind_v5(dial->client, dial->broker.host, dial->broker.port,
                                            dial->keep_alive_s, NULL, dial->properties);
    dial_check(dial, outcome);
    dial->explained |= outcome != MOSQ_ERR_SUCCESS && outcome != MOSQ_ERR_TLS;
    return NULL;
}

/* The daemon's signals are for the loop. */
static bool start_ringing(struct dial *dial)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    dial->ringing = pthread_create(&dial->thread, NULL, ring, dial) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return dial->ringing;
}

static bool ask_for_lasting_session(mosquitto_property **list)
{
    return mosquitto_property_add_int32(list, MQTT_PROP_SESSION_EXPIRY_INTERVAL, SESSION_S) == 0 &&
           mosquitto_property_add_int16(list, MQTT_PROP_RECEIVE_MAXIMUM, WINDOW) == 0 &&
           mosquitto_property_add_int32(list, MQTT_PROP_MAXIMUM_PACKET_SIZE, LIMIT_MESSAGE_BYTES) ==
               0;
}

static bool configure(struct dial *dial, const struct mqtt_config *config, struct dial_terms terms)
{
    struct mosquitto *client = dial->client;
    mosquitto_threaded_set(client, true);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, terms.version);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, true);
    if (config->tls) {
        mosquitto_int_option(client, MOSQ_OPT_SSL_CTX_WITH_DEFAULTS, false);
        mosquitto_void_option(client, MOSQ_OPT_SSL_CTX, config->tls);
    }
    const char *password = config->password[0] ? config->password : NULL;
    return (!config->user[0] || mosquitto_username_pw_set(client, config->user, password) == 0) &&
           (!terms.lasting || terms.version != MQTT_PROTOCOL_V5 ||
            ask_for_lasting_session(&dial->properties));
}

static uint16_t keep_alive_for(struct dial_terms terms)
{
    if (terms.silence_s < LEAST_KEEP_ALIVE_S)
        return LEAST_KEEP_ALIVE_S;
    return terms.silence_s < UINT16_MAX ? (uint16_t)terms.silence_s : UINT16_MAX;
}

struct dial *dial_start(const struct mqtt_config *config, struct dial_terms terms, void *owner)
{
    struct dial *dial = heap_new(sizeof *dial);
    if (!dial)
        return NULL;
    *dial = (struct dial){
        .owner = owner, .broker = config->broker, .keep_alive_s = keep_alive_for(terms)};
    dial->client = mosquitto_new(terms.client_id, !terms.lasting, dial);
    if (dial->client && configure(dial, config, terms) && start_ringing(dial))
        return dial;
    dial_free(dial);
    return NULL;
}

bool dial_is_over(struct dial *dial)
{
    if (dial->ringing && pthread_tryjoin_np(dial->thread, NULL) == 0)
        dial->ringing = false;
    return !dial->ringing;
}

static bool ends_soon(const struct dial *dial)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += LAST_WAIT_NS;
    deadline.tv_sec += deadline.tv_nsec / NS_A_SECOND;
    deadline.tv_nsec %= NS_A_SECOND;
    return pthread_timedjoin_np(dial->thread, NULL, &deadline) == 0;
}

void dial_free(struct dial *dial)
{
    if (dial->ringing && !ends_soon(dial)) {
        pthread_detach(dial->thread);
        return;
    }
    mosquitto_destroy(dial->client);
    mosquitto_property_free_all(&dial->properties);
    heap_free(dial);
}
