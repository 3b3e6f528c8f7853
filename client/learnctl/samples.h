/* Turns a source's records into rows and labels as the daemon takes them. */
#pragma once

#include "client/learnctl/columns.h"
#include "proto/pack.h"

#include <stdio.h>

struct samples {
    struct source *source;
    struct column *columns;
    size_t features;
    bool sparse;             /* an absent feature is 0, as in LIBSVM */
    msgpack_object *missing; /* the user's own marks */
    size_t missing_count;
    uint64_t count;       /* of rows so far, bad ones too */
    uint64_t fingerprint; /* of the header and the first labelled row; 0 until that is read */
    struct buffer row;
};

struct place {
    uint64_t row; /* from 0 */
    uint64_t line;
};

/* It lasts until the next one is read. */
struct sample {
    struct place place;
    struct text x;    /* a packed map */
    msgpack_object y; /* nil if there is none */
};

/* Close them only if this succeeds. */
bool samples_open(struct samples *samples, const struct invocation *given, struct error *error);
void samples_close(struct samples *samples);

/* A failure's message says where it happened. A bad row's does not, but its `place` is set. */
enum step samples_next(struct samples *samples, int wait_ms, struct sample *sample,
                       struct error *error);

/* Says which features were read as numbers, and which as categories. */
void samples_describe(const struct samples *samples, FILE *out);

/* Warns of columns that held both, which is seldom meant. */
void samples_warn(const struct samples *samples);
