/* How the daemon is to run: the defaults, then the file, then the flags.
 *
 * Loading builds a whole new value and changes nothing else, so it also serves as the check. A
 * mistake of the operator's has the code ERROR_BAD_OPTION. */
#pragma once

#include "daemon/access/certificates.h"
#include "daemon/learn/simd/simd.h"
#include "daemon/policy.h"

#define MISTAKE(error, ...) FAIL(error, ERROR_BAD_OPTION, __VA_ARGS__)

/* An address is looked up once, so that what is bound is what was checked. */
struct endpoint {
    char name[256];
    struct addresses addresses;
};

struct endpoints {
    struct endpoint each[16];
    size_t count;
};

struct settings {
    char state[PATH_MAX], tokens[PATH_MAX];
    struct endpoints listen, http;
    struct certificates certificates;
    const struct simd *simd;
    struct policy policy;
};

struct settings_sources {
    const char *config; /* or NULL */
    struct flag {
        const struct setting *setting;
        const char *value;
    } flags[512];
    size_t flag_count;
};

/* After a failure there is nothing to free. */
bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error);
void settings_free(struct settings *settings);
