/* Where rows come from: named columns, then records of text. Each format is one implementation. */
#pragma once

#include "client/learnctl/invocation.h"
#include "proto/errors.h"
#include "proto/text.h"

#include <stdint.h>

struct record {
    uint64_t line;            /* where it starts, from 1; 0 outside a file */
    const struct text *cells; /* trimmed, and fit for cell_read */
    size_t count;
};

enum step {
    STEP_ROW,
    STEP_BAD_ROW, /* `error` says why; the rows after it can still be read */
    STEP_IDLE,    /* no row came in the time allowed */
    STEP_END,
    STEP_FAILED,
};

enum { WAIT_FOR_EVER = -1 };

struct source {
    const char *file; /* its name for messages, or NULL */
    struct record header;
    uint64_t bytes_read, bytes_in_all; /* the latter is 0 if unknown */

    /* A record has a cell for each column, and lasts until the next call. */
    enum step (*next)(struct source *source, int wait_ms, struct record *record,
                      struct error *error);
    void (*close)(struct source *source);
};

/* Whether the operands are a file's name, and not NAME=VALUE pairs. */
bool source_is_file(const struct invocation *given);

/* NULL on failure. */
struct source *source_open(const struct invocation *given, struct error *error);

/* Puts the file and the line, where there are such, before the message. */
void source_locate(const struct source *source, uint64_t line, struct error *error);
