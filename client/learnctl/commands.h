/* The commands and options of learnctl. One table of each drives parsing, dispatch and help. */
#pragma once

#include "client/learnctl/session.h"

enum flag {
    FLAG_TARGET,
    FLAG_TASK,
    FLAG_IGNORE,
    FLAG_MISSING,
    FLAG_DECIMAL,
    FLAG_DATES,
    FLAG_FORMAT,
    FLAG_SEPARATOR,
    FLAG_HEADER,
    FLAG_NO_HEADER,
    FLAG_SKIP,
    FLAG_ENCODING,
    FLAG_SOURCE,
    FLAG_ID,
    FLAG_AGO,
    FLAG_REPLACE,
    FLAG_CONTAINS,
    FLAG_WORST,
    FLAG_LIMIT,
    FLAG_CONNECT, /* every command takes this and the rest */
    FLAG_TIMEOUT,
    FLAG_TOKEN_FILE,
    FLAG_ALLOW_CLEAR_TOKEN,
    FLAG_TLS,
    FLAG_TLS_CA,
    FLAG_TLS_CERTIFICATE,
    FLAG_TLS_KEY,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

#define FLAG_BIT(flag) (1U << (flag))
#define COMMON_FLAGS (FLAG_BIT(FLAG_COUNT) - FLAG_BIT(FLAG_CONNECT))

struct flag_text {
    const char *name, *argument, *help;
    const char *variable; /* of the environment, which stands in for it */
};

extern const struct flag_text flag_texts[FLAG_COUNT];

enum takes {
    TAKES_NOTHING,
    TAKES_PREFIX,
    TAKES_FOLDER,
    TAKES_INPUT,
    TAKES_MODEL, /* as do the rest, first */
    TAKES_SNAPSHOT,
    TAKES_MOMENT,
    TAKES_FILE,
    TAKES_OPTIONS, /* this and the rest take pairs */
    TAKES_LABEL,
    TAKES_ROW,
    TAKES_SAMPLES,
};

/* As the usage shows them, each after a space. */
extern const char *const operand_texts[];

struct command {
    const char *name;
    bool (*run)(struct session *session);
    enum takes takes;
    unsigned flags, required_flags;
    const char *summary, *details;
};

/* NULL, with the known ones in `error`, if there is no such command. */
const struct command *command_find(const char *name, struct error *error);

/* For NULL, the overview. */
void command_print_help(const struct command *command);

bool command_create(struct session *session);
bool command_set(struct session *session);
bool command_learn(struct session *session);
bool command_try(struct session *session);
bool command_predict(struct session *session);
bool command_label(struct session *session);
bool command_explain(struct session *session);
bool command_status(struct session *session);
bool command_weights(struct session *session);
bool command_list(struct session *session);
bool command_top(struct session *session);
bool command_watch(struct session *session);
bool command_alarms(struct session *session);
bool command_operate(struct session *session);
bool command_challenge(struct session *session);
bool command_promote(struct session *session);
bool command_dismiss(struct session *session);
bool command_drop(struct session *session);
bool command_snapshot(struct session *session);
bool command_snapshots(struct session *session);
bool command_restore(struct session *session);
bool command_forget(struct session *session);
bool command_export(struct session *session);
bool command_import(struct session *session);
bool command_backup(struct session *session);
bool command_ping(struct session *session);
