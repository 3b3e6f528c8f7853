#include "daemon/settings/types.h"

#include "daemon/log.h"
#include "daemon/settings/quantity.h"
#include "daemon/settings/settings.h"
#include "proto/text.h"

/* Leaves room for the names of the files in a folder. */
enum { LONGEST_PATH = PATH_MAX - 64 };

static void print_line(const char *name, const char *value)
{
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s = %s", name, value);
    log_write(stdout, "", line);
}

static bool parse_path(void *field, const char *value, struct error *error)
{
    if (strlen(value) > LONGEST_PATH)
        return MISTAKE(error, "the path is too long");
    memcpy(field, value, strlen(value) + 1);
    return true;
}

void setting_print_text(const char *name, const void *field)
{
    if (*(const char *)field)
        print_line(name, field);
}

static bool parse_endpoint(void *field, const char *value, struct error *error)
{
    struct endpoint *endpoint = endpoints_add(field, value, error);
    if (endpoint && address_resolve(value, &endpoint->addresses, error))
        return true;
    error->code = ERROR_BAD_OPTION;
    return false;
}

static void print_endpoints(const char *name, const void *field)
{
    const struct endpoints *endpoints = field;
    for (size_t i = 0; i < endpoints->count; i++)
        print_line(name, endpoints->each[i].name);
}

static bool parse_network(void *field, const char *value, struct error *error)
{
    struct networks *networks = field;
    if (networks->count == COUNT_OF(networks->each))
        return MISTAKE(error, "there are too many; %zu are allowed", networks->count);
    return network_parse(&networks->each[networks->count++], value, error);
}

static void print_networks(const char *name, const void *field)
{
    const struct networks *networks = field;
    for (size_t i = 0; i < networks->count; i++)
        print_line(name, network_name(&networks->each[i]).string);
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

static void print_target(const char *name, const void *field)
{
    print_line(name, (*(const struct simd *const *)field)->name);
}

static bool parse_level(void *field, const char *value, struct error *error)
{
    error_set(error, ERROR_BAD_OPTION, "it must be one of:");
    for (enum log_level level = 0; level < LOG_LEVELS; level++) {
        if (strcmp(log_level_name(level), value) == 0) {
            *(enum log_level *)field = level;
            return true;
        }
        error_list(error, log_level_name(level));
    }
    return false;
}

static void print_level(const char *name, const void *field)
{
    print_line(name, log_level_name(*(const enum log_level *)field));
}

static bool parse_count(void *field, const char *value, struct error *error)
{
    return quantity_count(value, field) || MISTAKE(error, "it must be a whole number from 1 on");
}

static void print_count(const char *name, const void *field)
{
    printf("%s = %zu\n", name, *(const size_t *)field);
}

static bool parse_size(void *field, const char *value, struct error *error)
{
    return quantity_bytes(value, field) ||
           MISTAKE(error, "it must be a size with its unit, such as 512M or 2G");
}

static void print_size(const char *name, const void *field)
{
    print_line(name, quantity_show_bytes(*(const size_t *)field).string);
}

static bool parse_duration(void *field, const char *value, struct error *error)
{
    return quantity_milliseconds(value, field) ||
           MISTAKE(error, "it must be 0, or a time with its unit (ms, s, m, h or d), such as 10m");
}

static void print_duration(const char *name, const void *field)
{
    print_line(name, quantity_show_milliseconds(*(const int64_t *)field).string);
}

static bool parse_switch(void *field, const char *value, struct error *error)
{
    *(bool *)field = strcmp(value, "true") == 0;
    return *(bool *)field || strcmp(value, "false") == 0 ||
           MISTAKE(error, "it must be true or false");
}

static void print_switch(const char *name, const void *field)
{
    if (*(const bool *)field)
        print_line(name, "true");
}

static bool always(const char *value)
{
    (void)value;
    return true;
}

const struct setting_type type_folder = {"DIR", parse_path, setting_print_text, always, 0};
const struct setting_type type_file = {"FILE", parse_path, setting_print_text, always, 0};
const struct setting_type type_endpoints = {"ADDR", parse_endpoint, print_endpoints,
                                            address_is_path, sizeof(struct endpoints)};
const struct setting_type type_networks = {"RANGE", parse_network, print_networks, NULL,
                                           sizeof(struct networks)};
const struct setting_type type_target = {"TARGET", parse_target, print_target, NULL, 0};
const struct setting_type type_level = {"LEVEL", parse_level, print_level, NULL, 0};
const struct setting_type type_count = {"N", parse_count, print_count, NULL, 0};
const struct setting_type type_size = {"SIZE", parse_size, print_size, NULL, 0};
const struct setting_type type_duration = {"TIME", parse_duration, print_duration, NULL, 0};
const struct setting_type type_switch = {"BOOL", parse_switch, print_switch, NULL, 0};
