/* The keys that methods take, checked once, before any handler runs. */
#pragma once

#include "proto/errors.h"

#include <msgpack.h>

enum argument {
    ARGUMENT_MODEL,
    ARGUMENT_X,
    ARGUMENT_Y,
    ARGUMENT_PREDICTIONS,
    ARGUMENT_ROWS,
    ARGUMENT_LABELS,
    ARGUMENT_COLUMNS,
    ARGUMENT_WEIGHT,
    ARGUMENT_WEIGHTS,
    ARGUMENT_ID,
    ARGUMENT_ANOMALIES,
    ARGUMENT_SOURCE,
    ARGUMENT_SEQ,
    ARGUMENT_TOKEN,
    ARGUMENT_SNAPSHOT,
    ARGUMENT_DATA,
    ARGUMENT_MORE,
    ARGUMENT_OFFSET,
    ARGUMENT_START_FROM,
    ARGUMENT_PREFIX,
    ARGUMENT_CONTAINS,
    ARGUMENT_ORDER,
    ARGUMENT_AFTER,
    ARGUMENT_LIMIT,
    ARGUMENT_TIME,
    ARGUMENT_DEVICE,
    ARGUMENT_EVENTS,
    ARGUMENT_THRESHOLD,
    ARGUMENTS,
};

#define TAKES(argument) (1U << (argument))
#define TAKES_OTHERS TAKES(ARGUMENTS) /* the handler checks the remaining keys */

struct arguments {
    const msgpack_object *values[ARGUMENTS]; /* NULL where not given */
};

bool arguments_read(struct arguments *arguments, const msgpack_object *map, const char *method,
                    unsigned taken, struct error *error);

static inline bool arguments_flag(const struct arguments *arguments, enum argument argument)
{
    return arguments->values[argument] && arguments->values[argument]->via.boolean;
}

static inline uint64_t arguments_count(const struct arguments *arguments, enum argument argument,
                                       uint64_t otherwise)
{
    return arguments->values[argument] ? arguments->values[argument]->via.u64 : otherwise;
}
