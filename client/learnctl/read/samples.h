/* Turns a source's records into rows and labels as the daemon takes them. */
#pragma once

#include "client/learnctl/read/columns.h"
#include "proto/pack.h"

#include <stdio.h>

struct samples {
    struct source *source;
    struct columns columns;
    bool sparse; /* an absent feature is 0, as in LIBSVM */
    bool needs_target, takes_any_class;
    msgpack_object *missing; /* the user's own marks */
    size_t missing_count;
    uint64_t count, previewed; /* rows so far, bad ones too */
    uint64_t numeric_labels, wordy_labels;
    uint64_t fingerprint; /* of the first labelled row, with its names; 0 until that is read */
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

/* Whether a value is nil, or one of the user's marks. */
bool samples_is_missing(const struct samples *samples, const msgpack_object *value);

/* The target's name, as the source spells it. */
static inline struct text samples_target(const struct samples *samples)
{
    return text_of(samples->columns.target);
}

/* Says how a file was read; the second adds which features are numbers, categories and dates. */
void samples_describe_format(const struct samples *samples, FILE *out);
void samples_describe(const struct samples *samples, FILE *out);

/* Warns of columns that held both words and numbers, which is seldom meant. */
void samples_warn(const struct samples *samples);
