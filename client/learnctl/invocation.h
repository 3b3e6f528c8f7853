/* The command line, taken apart. */
#pragma once

#include "client/learnd.h"

struct words {
    const char **each;
    size_t count;
};

enum format { FORMAT_UNKNOWN, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_LIBSVM };
enum header { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT };

struct invocation {
    const struct command *command;
    const char *model;
    struct words operands;      /* after the model */
    struct learnd_options link; /* without the token */
    const char *token_file;
    int64_t ago_ms; /* negative unless given */
    uint64_t limit; /* 0 unless given */
    bool json, replace, worst;
    const char *target, *task, *source, *id, *contains;
    struct words ignored, missing;
    const char *encoding; /* this and the rest say how a file is written; 0 leaves it open */
    enum format format;
    enum header header;
    char separator;
    unsigned ruled_out; /* a set of notations */
    uint64_t skip;
    bool has_skip;
};

/* Exits after --help or --version, and with status 2 after a mistake. */
void invocation_read(struct invocation *given, int argc, char **argv);
void invocation_free(struct invocation *given);
