/* How the daemon was asked to run. */
#pragma once

#include "daemon/learn/simd/simd.h"
#include "daemon/policy.h"

#include <limits.h>

struct settings {
    char state[PATH_MAX];
    const char *listen[16];
    size_t listen_count;
    const struct simd *simd;
    struct policy policy;
};

/* Exits after --help or --version, and with status 2 after a mistake. */
void settings_read(struct settings *settings, int argc, char **argv);
