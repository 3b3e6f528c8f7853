/* The kinds of value that only MQTT's settings have. */
#include "daemon/settings/mqtt_settings.h"
#include "daemon/settings/quantity.h"
#include "daemon/settings/settings.h"

#include <mosquitto.h>

enum { PLAIN_PORT = 1883, TLS_PORT = 8883 };

static bool parse_name(void *field, const char *value, struct error *error)
{
    size_t size = strlen(value);
    if (size >= MQTT_TEXT_SIZE || mosquitto_validate_utf8(value, (int)size) != MOSQ_ERR_SUCCESS)
        return MISTAKE(error, "it must be printable UTF-8, of up to %d bytes", MQTT_TEXT_SIZE - 1);
    memcpy(field, value, size + 1);
    return true;
}

/* Gives what follows it. */
static const char *read_host(const char *text, char host[MQTT_TEXT_SIZE])
{
    bool bracketed = text[0] == '[' && strchr(text, ']');
    size_t size = strcspn(text + bracketed, bracketed ? "]" : ":/[] ");
    snprintf(host, MQTT_TEXT_SIZE, "%.*s", (int)size, text + bracketed);
    return text + size + (bracketed ? 2 : 0);
}

static bool parse_broker(void *field, const char *value, struct error *error)
{
    struct broker *broker = field;
    if (strchr(value, '@'))
        return MISTAKE(error, "a login does not go here; set mqtt_user and mqtt_password_file");
    if (!parse_name(broker->url, value, error))
        return false;
    broker->uses_tls = strstr(value, "mqtts://") == value;
    if (!broker->uses_tls && strstr(value, "mqtt://") != value)
        return MISTAKE(error, "it must be mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS");
    const char *rest = read_host(strstr(value, "//") + 2, broker->host);
    size_t port = broker->uses_tls ? TLS_PORT : PLAIN_PORT;
    if (!broker->host[0] || (*rest && (*rest != ':' || !quantity_count(rest + 1, &port))) ||
        port > UINT16_MAX)
        return MISTAKE(error, "it must end in HOST or HOST:PORT; topics go in mqtt_topic");
    broker->port = (int)port;
    return true;
}

static bool parse_prefix(void *field, const char *value, struct error *error)
{
    if (strpbrk(value, "+#") || value[0] == '$' || value[strlen(value) - 1] == '/')
        return MISTAKE(error, "it may not hold + or #, start with $ or end in /");
    return parse_name(field, value, error);
}

/* Whether some topic matches both. A wildcard at the start matches none that starts with $. */
static bool overlap(const char *a, const char *b)
{
    if ((*a == '$') != (*b == '$'))
        return false;
    while (*a != '#' && *b != '#') {
        struct text of_a = {a, strcspn(a, "/")}, of_b = {b, strcspn(b, "/")};
        if (*a != '+' && *b != '+' && !text_equal(of_a, of_b))
            return false;
        a += of_a.size;
        b += of_b.size;
        if (!*a || !*b)
            return *a == *b || strcmp(*a ? a : b, "/#") == 0;
        a++, b++;
    }
    return true;
}

static bool parse_topic(void *field, const char *value, struct error *error)
{
    struct topics *topics = field;
    if (topics->count == COUNT_OF(topics->each))
        return MISTAKE(error, "there are too many; %zu are allowed", topics->count);
    if (mosquitto_sub_topic_check(value) != MOSQ_ERR_SUCCESS)
        return MISTAKE(error, "+ must be a whole level, and # the whole of the last");
    if (strchr(value, '*'))
        return MISTAKE(error, "* is no wildcard in MQTT; write + for one level, or # for the rest");
    for (size_t i = 0; i < topics->count; i++)
        if (overlap(topics->each[i], value))
            return MISTAKE(error, "it overlaps %s, so a message could be learnt twice",
                           QUOTE(text_of(topics->each[i])));
    return parse_name(topics->each[topics->count++], value, error);
}

static void print_topics(const char *name, const void *field)
{
    const struct topics *topics = field;
    for (size_t i = 0; i < topics->count; i++)
        setting_print_text(name, topics->each[i]);
}

_Static_assert(offsetof(struct broker, url) == 0, "a broker is printed as a text");

const struct setting_type type_broker = {"URL", parse_broker, setting_print_text, NULL, 0};
const struct setting_type type_topics = {"TOPIC", parse_topic, print_topics, NULL,
                                         sizeof(struct topics)};
const struct setting_type type_prefix = {"PREFIX", parse_prefix, setting_print_text, NULL, 0};
const struct setting_type type_name = {"NAME", parse_name, setting_print_text, NULL, 0};
