/* The commands and options of learnctl. One table of each drives parsing, dispatch and help. */
#pragma once

#include "client/learnctl/session.h"

enum flag {
    FLAG_TARGET,
    FLAG_TASK,
    FLAG_IGNORE,
    FLAG_MISSING,
    FLAG_SOURCE,
    FLAG_ID,
    FLAG_CONNECT, /* every command takes this and the rest */
    FLAG_TIMEOUT,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

#define FLAG_BIT(flag) (1U << (flag))
#define COMMON_FLAGS (FLAG_BIT(FLAG_COUNT) - FLAG_BIT(FLAG_CONNECT))

struct flag_text {
    const char *name, *argument, *help;
};

extern const struct flag_text flag_texts[FLAG_COUNT];

struct command {
    const char *name;
    bool (*run)(struct session *session);
    enum { TAKES_NOTHING, TAKES_MODEL, TAKES_OPTIONS, TAKES_LABEL, TAKES_ROW, TAKES_SAMPLES } takes;
    unsigned flags, required_flags;
    const char *summary, *details;
};

/* NULL, with the known ones in `error`, if there is no such command. */
const struct command *command_find(const char *name, struct error *error);

/* For NULL, the overview. */
void command_print_help(const struct command *command);

bool command_create(struct session *session);
bool command_learn(struct session *session);
bool command_predict(struct session *session);
bool command_label(struct session *session);
bool command_explain(struct session *session);
bool command_status(struct session *session);
bool command_weights(struct session *session);
bool command_list(struct session *session);
bool command_drop(struct session *session);
bool command_ping(struct session *session);
