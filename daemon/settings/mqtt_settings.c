#include "daemon/settings/mqtt_settings.h"

#include "daemon/settings/settings.h"

#include <arpa/inet.h>
#include <errno.h>

/* A name is looked up afresh for each connection, so no other can be vouched for now. */
static bool is_this_machine(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six);
    return strcmp(host, "localhost") == 0;
}

static bool names_certificates(const struct certificates *files)
{
    return files->certificate[0] || files->key[0] || files->authority[0];
}

static bool check_purpose(const struct mqtt_config *config, struct error *error)
{
    if (config->topics.count == 0 && !config->prefix[0])
        return MISTAKE(error, "mqtt needs an mqtt_topic to receive, such as pump/+");
    for (size_t i = 0; i < config->topics.count; i++)
        if (mqtt_is_own_topic(config, config->topics.each[i]))
            return MISTAKE(error,
                           "mqtt_topic %s lies under mqtt_publish, where nothing is learnt; "
                           "publish under another prefix",
                           QUOTE(text_of(config->topics.each[i])));
    return true;
}

static bool check_login(const struct mqtt_settings *settings, struct error *error)
{
    const struct broker *broker = &settings->config.broker;
    if (settings->password_file[0] && !settings->config.user[0])
        return MISTAKE(error, "mqtt_password_file needs mqtt_user");
    if (!broker->uses_tls && names_certificates(&settings->certificates))
        return MISTAKE(error, "mqtt_ca, mqtt_certificate and mqtt_key need a broker at mqtts://");
    if (settings->password_file[0] && !broker->uses_tls && !settings->plain_login &&
        !is_this_machine(broker->host))
        return MISTAKE(error, "the broker's password could be read on the network; use mqtts://, "
                              "or set mqtt_plain_login = true");
    return true;
}

/* The path is not shown, since someone may have given the password in its place. */
static bool read_password(const char *path, char password[MQTT_PASSWORD_SIZE], struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return MISTAKE(error, "cannot read mqtt_password_file: %s", strerror(errno));
    size_t size = fread(password, 1, MQTT_PASSWORD_SIZE - 1, file);
    bool whole = feof(file);
    fclose(file);
    while (size > 0 && (password[size - 1] == '\n' || password[size - 1] == '\r'))
        size--;
    password[size] = '\0';
    return (whole && size > 0 && strcspn(password, "\r\n") == size) ||
           MISTAKE(error, "mqtt_password_file must hold the password alone, on one line of UTF-8");
}

static bool read_files(struct mqtt_settings *settings, enum freshness demanded, struct error *error)
{
    struct mqtt_config *config = &settings->config;
    struct certificates found;
    char source[PATH_MAX];
    if (settings->password_file[0] &&
        !(credential_locate(settings->password_file, demanded, source, error) &&
          read_password(source, config->password, error)))
        return false;
    return !config->broker.uses_tls ||
           (credential_locate_certificates(&settings->certificates, demanded, &found, error) &&
            certificates_load_for_broker(&found, config->broker.host, &config->tls, error));
}

bool mqtt_settings_complete(struct mqtt_settings *settings, enum freshness demanded,
                            struct error *error)
{
    const struct mqtt_config *config = &settings->config;
    if (config->broker.url[0])
        return check_purpose(config, error) && check_login(settings, error) &&
               read_files(settings, demanded, error);
    return (config->topics.count == 0 && !config->prefix[0]) ||
           MISTAKE(error, "there is no broker for those topics; set mqtt = mqtt://HOST:PORT");
}

static bool is_same_connection(const struct mqtt_config *a, const struct mqtt_config *b)
{
    for (size_t i = 0; i < a->topics.count && i < b->topics.count; i++)
        if (strcmp(a->topics.each[i], b->topics.each[i]) != 0)
            return false;
    return a->topics.count == b->topics.count && strcmp(a->broker.url, b->broker.url) == 0 &&
           strcmp(a->prefix, b->prefix) == 0 && strcmp(a->client_id, b->client_id) == 0 &&
           strcmp(a->user, b->user) == 0;
}

bool mqtt_settings_succeed(struct mqtt_settings *fresh, struct mqtt_settings *old)
{
    if (is_same_connection(&fresh->config, &old->config))
        return true;
    SSL_CTX_free(fresh->config.tls);
    *fresh = *old;
    old->config.tls = NULL;
    return false;
}
