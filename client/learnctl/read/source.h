/* Where rows come from: records of named fields. Each format is one implementation. */
#pragma once

#include "client/learnctl/invocation.h"
#include "client/learnctl/read/lines.h"
#include "proto/value.h"

struct field {
    struct text name;
    msgpack_object value; /* a string is a cell: trimmed, and fit for cell_read */
};

struct record {
    uint64_t line; /* where it starts, from 1; 0 outside a file */
    const struct field *fields;
    size_t count;
};

struct source {
    const char *file; /* its name for messages, or NULL */
    enum format format;
    struct lines lines;
    struct record header; /* if it has fields, then every record has just these */
    const char *target;   /* the field that is the label, if the format says */
    bool lacks_header;    /* so its columns are numbered */
    bool doubts_points;   /* it may well come from where 1.234 is over a thousand */
    char description[160];

    /* A record lasts until the next call. */
    enum step (*next)(struct source *source, int wait_ms, struct record *record,
                      struct error *error);
    void (*close)(struct source *source); /* all but `lines` */
};

/* Whether the operands are a file's name, and not NAME=VALUE pairs. */
bool source_is_file(const struct invocation *given);

/* Waits for the first row. NULL on failure. */
struct source *source_open(const struct invocation *given, struct error *error);
void source_close(struct source *source);

/* Puts the file and the line, where there are such, before the message. */
void source_locate(const struct source *source, uint64_t line, struct error *error);
