#include "daemon/settings/table.h"

#include "daemon/settings/quantity.h"
#include "proto/limits.h"
#include "proto/text.h"

/* Leaves room for the names of the files in a folder. */
enum { LONGEST_PATH = PATH_MAX - 64 };

static bool parse_path(void *field, const char *value, struct error *error)
{
    if (strlen(value) > LONGEST_PATH)
        return MISTAKE(error, "the path is too long");
    memcpy(field, value, strlen(value) + 1);
    return true;
}

static bool parse_endpoint(void *field, const char *value, struct error *error)
{
    struct endpoints *endpoints = field;
    if (endpoints->count == COUNT_OF(endpoints->each))
        return MISTAKE(error, "there are too many; %zu are allowed", endpoints->count);
    struct endpoint *endpoint = &endpoints->each[endpoints->count++];
    snprintf(endpoint->name, sizeof endpoint->name, "%s", value);
    if (address_resolve(value, &endpoint->addresses, error))
        return true;
    error->code = ERROR_BAD_OPTION;
    return false;
}

static bool parse_network(void *field, const char *value, struct error *error)
{
    struct networks *networks = field;
    if (networks->count == COUNT_OF(networks->each))
        return MISTAKE(error, "there are too many; %zu are allowed", networks->count);
    return network_parse(&networks->each[networks->count++], value, error);
}

static bool parse_target(void *field, const char *value, struct error *error)
{
    error_set(error, ERROR_BAD_OPTION, "it must be one of this processor's targets:");
    for (size_t rank = 0; simd_available(rank); rank++) {
        if (strcmp(simd_available(rank)->name, value) == 0) {
            *(const struct simd **)field = simd_available(rank);
            return true;
        }
        error_list(error, simd_available(rank)->name);
    }
    return false;
}

static bool parse_count(void *field, const char *value, struct error *error)
{
    return quantity_count(value, field) || MISTAKE(error, "it must be a whole number from 1 on");
}

static bool parse_size(void *field, const char *value, struct error *error)
{
    return quantity_bytes(value, field) ||
           MISTAKE(error, "it must be a size with its unit, such as 512M or 2G");
}

static bool parse_duration(void *field, const char *value, struct error *error)
{
    return quantity_milliseconds(value, field) ||
           MISTAKE(error, "it must be 0, or a time with its unit (ms, s, m, h or d), such as 10m");
}

static bool always(const char *value)
{
    (void)value;
    return true;
}

static const struct setting_type folder = {"DIR", parse_path, always, false},
                                 file = {"FILE", parse_path, always, false},
                                 endpoints = {"ADDR", parse_endpoint, address_is_path, true},
                                 networks = {"RANGE", parse_network, NULL, true},
                                 target = {"TARGET", parse_target, NULL, false},
                                 count = {"N", parse_count, NULL, false},
                                 size = {"SIZE", parse_size, NULL, false},
                                 duration = {"TIME", parse_duration, NULL, false};

#define FIELD(member) offsetof(struct settings, member), sizeof(((struct settings *)0)->member)

const struct setting setting_table[] = {
    {"state", &folder, FIELD(state), "where models are kept (~/.local/state/learnd)"},
    {"listen", &endpoints, FIELD(listen),
     "HOST:PORT or a Unix socket's path (" LEARND_DEFAULT_ADDRESS ")"},
    {"tokens", &file, FIELD(tokens), "the tokens, one of which each client must show"},
    {"allow", &networks, FIELD(policy.allowed), "who may connect, such as 10.1.0.0/16 (anyone)"},
    {"tls_certificate", &file, FIELD(certificates.certificate), "turns on TLS for TCP listeners"},
    {"tls_key", &file, FIELD(certificates.key), "that certificate's private key"},
    {"tls_client_ca", &file, FIELD(certificates.client_ca),
     "clients need a certificate from this authority"},
    {"max_memory", &size, FIELD(policy.most_memory), "such as 512M (3/4 of what there is)"},
    {"max_models", &count, FIELD(policy.most_models), "how many models there may be (1000000)"},
    {"max_connections", &count, FIELD(policy.most_connections), "how many clients at once (65536)"},
    {"snapshot_interval", &duration, FIELD(policy.snapshot_interval_ms),
     "between automatic snapshots; 0 for none (10m)"},
    {"vector", &target, FIELD(simd), "avx512, avx2, neon or portable (the best)"},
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
        return MISTAKE(error, "the value is empty");
    if (setting->type->parse((char *)settings + setting->offset, value, error))
        return true;
    error_prefix(error, "%s", QUOTE(text_of(value)));
    return false;
}

void setting_clear(const struct setting *setting, struct settings *settings)
{
    memset((char *)settings + setting->offset, 0, setting->size);
}

struct flag_name setting_flag(const struct setting *setting)
{
    struct flag_name flag;
    snprintf(flag.string, sizeof flag.string, "%s", setting->name);
    for (char *underscore; (underscore = strchr(flag.string, '_'));)
        *underscore = '-';
    return flag;
}
