/* The command line. */
#pragma once

#include "daemon/settings/settings.h"
#include "daemon/settings/token_file.h"

enum action {
    ACTION_SERVE,
    ACTION_CHECK,
    ACTION_NEW_TOKEN,
    ACTION_RELOAD,
    ACTION_HELP,
    ACTION_VERSION
};

/* It points into `argv`. */
struct invocation {
    enum action action;
    struct settings_sources sources;
    struct token_order order;
    pid_t daemon; /* to be reloaded */
};

bool flags_read(struct invocation *invocation, int argc, char **argv, struct error *error);
void flags_print_help(void);
