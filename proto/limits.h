/* Every limit that a client can meet. docs/protocol.md lists them. */
#pragma once

#define LEARND_VERSION "0.1.0"
#define LEARND_FORMAT 1 /* of the state folder, and of exported models */
#define LEARND_DEFAULT_ADDRESS "127.0.0.1:7733"

enum {
    LIMIT_MESSAGE_BYTES = 64 << 20,
    LIMIT_MESSAGE_VALUES = 8 << 20,
    LIMIT_NESTING = 16,
    LIMIT_ROWS = 1 << 20,
    LIMIT_PROBABILITY_BYTES = 64 << 20, /* in one reply */
    LIMIT_MODEL_NAME_BYTES = 255,
    LIMIT_NAME_BYTES = 1024, /* a feature, a category or a class */
    LIMIT_ALL_NAMES_BYTES = 64 << 20,
    LIMIT_FEATURES = 1 << 16,
    LIMIT_SPARSE_FEATURES = 1 << 20,
    LIMIT_KERNEL_FEATURES = 1 << 12, /* under a named kernel */
    LIMIT_CATEGORIES = 1 << 14,      /* of one feature */
    LIMIT_CLASSES = 1 << 10,
    LIMIT_WEIGHTS = 1 << 23, /* features x classes */
    LIMIT_BUDGET = 1 << 14,
    LIMIT_REPLAY = 10000,
    LIMIT_REPLAY_VALUES = 1 << 23, /* in the rows kept for replay */
    LIMIT_DATES = 64,              /* in one row */
    LIMIT_OPTION_TEXT_BYTES = 4096,
    LIMIT_HISTORY = 512,
    LIMIT_QUANTILES = 15,
    LIMIT_PENDING = 10000000,
    LIMIT_PENDING_BYTES = 128 << 20,
    LIMIT_SOURCES = 1 << 16, /* that one model remembers */
    LIMIT_SOURCE_BYTES = 255,
    LIMIT_LISTED = 100000, /* models in one reply */
    LIMIT_SNAPSHOT_NAME_BYTES = 64,
    LIMIT_NAMED_SNAPSHOTS = 32, /* of one model */
};

#define LIMIT_IMPORT_BYTES ((size_t)2 << 30)

/* Beyond these, sums of squares lose their meaning. */
#define LIMIT_FEATURE_MAGNITUDE 1e100
#define LIMIT_LABEL_MAGNITUDE 1e18
