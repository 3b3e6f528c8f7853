/* The command line, taken apart. */
#pragma once

#include "client/learnd.h"

struct words {
    const char **each;
    size_t count;
};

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
};

/* Exits after --help or --version, and with status 2 after a mistake. */
void invocation_read(struct invocation *given, int argc, char **argv);
void invocation_free(struct invocation *given);
