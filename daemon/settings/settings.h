/* How the daemon is to run: the defaults, then the file, then the flags.
 *
 * Loading builds a whole new value and changes nothing else, so it also serves as the check. A
 * mistake of the operator's has the code ERROR_BAD_OPTION. */
#pragma once

#include "daemon/access/certificates.h"
#include "daemon/learn/simd/simd.h"
#include "daemon/log.h"
#include "daemon/settings/activation.h"
#include "daemon/settings/mqtt_settings.h"

#define MISTAKE(error, ...) FAIL(error, ERROR_BAD_OPTION, __VA_ARGS__)

struct settings {
    char state[PATH_MAX], tokens[PATH_MAX];
    struct endpoints endpoints[PROTOCOLS];
    struct certificates certificates;
    struct mqtt_settings mqtt;
    const struct simd *simd;
    enum log_level log_level;
    struct policy policy;
    struct declaration *models;
    struct token *retired; /* by reloads; see tokens_succeed */
};

struct settings_sources {
    const char *config; /* or NULL */
    struct flag {
        const struct setting *setting;
        const char *value;
    } flags[512];
    size_t flag_count;
    struct passed_sockets passed;
};

/* After a failure there is nothing to free. */
bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error);

/* Loads them again, and only if that works replaces those in force. What only a restart can change
 * stays as it is, and is logged. */
bool settings_reload(struct settings *settings, const struct settings_sources *sources,
                     struct error *error);

void settings_free(struct settings *settings);
