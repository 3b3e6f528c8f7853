/* The rows that were refused, here or by the daemon: all counted, the earliest kept. */
#pragma once

#include "client/learnctl/json.h"
#include "client/learnctl/read/samples.h"

struct refusals {
    const struct source *source;
    uint64_t count;
    json_t *earliest; /* of {row, line, code, message}, in the order of the rows */
    size_t reported;
};

struct refusals refusals_new(const struct source *source);
void refusals_free(struct refusals *refusals);
void refusals_add(struct refusals *refusals, struct place place, struct text code,
                  struct text message);

/* The first few go to stderr, each once. Report only when no earlier row may yet be refused. */
bool refusals_are_due(const struct refusals *refusals);
void refusals_report(struct refusals *refusals);

/* Reports those that are due, and counts the rest. */
void refusals_conclude(struct refusals *refusals);
