/* What the operator allows. The settings fill it in, and every layer may read it. */
#pragma once

#include "daemon/access/networks.h"

#include <openssl/types.h>
#include <stddef.h>
#include <stdint.h>

/* An operator who sets more than this would rather spare the disk than time. */
enum { USUAL_COMMIT_INTERVAL_MS = 1000 };

struct policy {
    struct token *tokens;    /* if there are none, anyone may do anything */
    struct networks allowed; /* if there are none, any peer may connect */
    SSL_CTX *tls;            /* for the TCP listeners, or NULL */
    size_t most_memory;      /* in bytes, as heap_used counts them */
    size_t most_models, most_connections;
    int64_t commit_interval_ms;   /* how long changes that no one waits for may gather */
    int64_t snapshot_interval_ms; /* 0 for no automatic snapshots */
};

#define POLICY_DEFAULTS                                              \
    ((struct policy){.most_memory = SIZE_MAX,                        \
                     .most_models = 1000000,                         \
                     .most_connections = 65536,                      \
                     .commit_interval_ms = USUAL_COMMIT_INTERVAL_MS, \
                     .snapshot_interval_ms = 600000})
