#include "daemon/settings/table.h"

#include "daemon/settings/declaration.h"
#include "proto/limits.h"
#include "proto/text.h"

#define FIELD(member) offsetof(struct settings, member)

const struct setting setting_table[] = {
    {"state", &type_folder, FIELD(state), "where models are kept (~/.local/state/learnd)"},
    {"listen", &type_endpoints, FIELD(endpoints[PROTOCOL_RPC]),
     "HOST:PORT or a Unix socket's path (" LEARND_DEFAULT_ADDRESS ")"},
    {"http", &type_endpoints, FIELD(endpoints[PROTOCOL_HTTP]),
     "the same, for JSON, metrics and the dashboard (off)"},
    {"lines", &type_endpoints, FIELD(endpoints[PROTOCOL_LINES]),
     "the same, for InfluxDB's line protocol (off)"},
    {"tokens", &type_file, FIELD(tokens), "the tokens, one of which each client must show"},
    {"allow", &type_networks, FIELD(policy.allowed),
     "who may connect, such as 10.1.0.0/16 (anyone)"},
    {"tls_certificate", &type_file, FIELD(certificates.certificate),
     "turns on TLS for TCP listeners"},
    {"tls_key", &type_file, FIELD(certificates.key), "that certificate's private key"},
    {"tls_client_ca", &type_file, FIELD(certificates.authority),
     "clients need a certificate from this authority"},
    {"mqtt", &type_broker, FIELD(mqtt.config.broker),
     "a broker: mqtt://HOST:PORT or mqtts://HOST:PORT"},
    {"mqtt_topic", &type_topics, FIELD(mqtt.config.topics), "what to learn from, such as pump/+"},
    {"mqtt_publish", &type_prefix, FIELD(mqtt.config.prefix),
     "sends predictions to PREFIX/MODEL (off)"},
    {"mqtt_client_id", &type_name, FIELD(mqtt.config.client_id),
     "names the session (one kept in the state folder)"},
    {"mqtt_user", &type_name, FIELD(mqtt.config.user), "for logging in to the broker"},
    {"mqtt_password_file", &type_file, FIELD(mqtt.password_file), "holds that user's password"},
    {"mqtt_plain_login", &type_switch, FIELD(mqtt.plain_login),
     "true lets it cross a network without TLS (false)"},
    {"mqtt_ca", &type_file, FIELD(mqtt.certificates.authority),
     "who vouches for the broker (the system's list)"},
    {"mqtt_certificate", &type_file, FIELD(mqtt.certificates.certificate),
     "a certificate to show to the broker"},
    {"mqtt_key", &type_file, FIELD(mqtt.certificates.key), "that certificate's private key"},
    {"max_memory", &type_size, FIELD(policy.most_memory), "such as 512M (3/4 of what there is)"},
    {"max_models", &type_count, FIELD(policy.most_models),
     "how many models there may be (1000000)"},
    {"max_connections", &type_count, FIELD(policy.most_connections),
     "how many clients at once (65536)"},
    {"commit_interval", &type_duration, FIELD(policy.commit_interval_ms),
     "how long unanswered changes may gather (1s)"},
    {"snapshot_interval", &type_duration, FIELD(policy.snapshot_interval_ms),
     "between automatic snapshots; 0 for none (10m)"},
    {"log_level", &type_level, FIELD(log_level), "info, warning or error (info)"},
    {"vector", &type_target, FIELD(simd), "avx512, avx2, neon or portable (the best)"},
};

const struct setting *setting_find(const char *name)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (strcmp(setting_table[i].name, name) == 0)
            return &setting_table[i];
    return NULL;
}

bool setting_apply(const struct setting *setting, struct settings *settings, const char *value,
                   struct error *error)
{
    if (!*value)
        return MISTAKE(error, "the value is empty; one that starts with # must be in quotes");
    if (setting->type->parse((char *)settings + setting->offset, value, error))
        return true;
    if (!strchr(value, '@')) /* or it may be a URL with a password */
        error_prefix(error, "%s", QUOTE(text_of(value)));
    return false;
}

void setting_clear(const struct setting *setting, struct settings *settings)
{
    memset((char *)settings + setting->offset, 0, setting->type->list_size);
}

struct flag_name setting_flag(const struct setting *setting)
{
    struct flag_name flag;
    snprintf(flag.string, sizeof flag.string, "%s", setting->name);
    for (char *underscore; (underscore = strchr(flag.string, '_'));)
        *underscore = '-';
    return flag;
}

void settings_print(const struct settings *settings)
{
    for (const struct setting *each = setting_table; each < setting_table + SETTING_COUNT; each++)
        each->type->print(each->name, (const char *)settings + each->offset);
    for (const struct declaration *model = settings->models; model; model = model->hh.next) {
        char heading[sizeof "[model ]" + sizeof model->name];
        snprintf(heading, sizeof heading, "[model %s]", model->name);
        log_write(stdout, "", heading);
    }
}
