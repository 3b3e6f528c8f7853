/* What the daemon has done since it started. */
#pragma once

#include "proto/errors.h"

enum { MOST_METHODS = 48 };

struct service_tally {
    uint64_t calls[MOST_METHODS]; /* by place in the table of methods */
    uint64_t failures[ERROR_CODES];
    uint64_t learned, refused, duplicates, predicted; /* rows */
    uint64_t drifts;
    uint64_t bad_lines, bad_messages; /* of line protocol and MQTT, that no model took */
};
