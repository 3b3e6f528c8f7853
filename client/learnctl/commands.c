#include "client/learnctl/commands.h"

#include "proto/limits.h"

#include <stdio.h>

const struct flag_text flag_texts[FLAG_COUNT] = {
    [FLAG_TARGET] = {"target", "COLUMN", "the column that holds the label"},
    [FLAG_TASK] = {"task", "TASK", "regress or classify, for a new model (default: by the labels)"},
    [FLAG_IGNORE] = {"ignore", "COLUMN", "leave a column out; may be repeated"},
    [FLAG_MISSING] = {"missing", "VALUE",
                      "a value that means missing, as NA does; may be repeated"},
    [FLAG_DECIMAL] = {"decimal", "MARK", "point or comma: whether 1,234 is over a thousand"},
    [FLAG_DATES] = {"dates", "ORDER", "day-first or month-first: what 01/02/2024 means"},
    [FLAG_FORMAT] = {"format", "FORMAT", "csv, tsv, jsonl or libsvm (default: by the first lines)"},
    [FLAG_SEPARATOR] = {"separator", "MARK",
                        "what stands between cells: a character, tab or space"},
    [FLAG_HEADER] = {"header", NULL, "the first row names the columns"},
    [FLAG_NO_HEADER] = {"no-header", NULL, "the first row is data; columns count from 0"},
    [FLAG_SKIP] = {"skip", "COUNT", "leave out this many lines at the top"},
    [FLAG_ENCODING] = {"encoding", "NAME", "the file's encoding (default: utf-8)"},
    [FLAG_SOURCE] = {"source", "NAME",
                     "number the rows under this name, and skip those learnt under it before"},
    [FLAG_ID] = {"id", "ID", "keep the row for `label`; this needs the right to learn"},
    [FLAG_AGO] = {"ago", "SPAN", "take the latest snapshot that is this old: 45s, 90m, 1h30m, 2d"},
    [FLAG_REPLACE] = {"replace", NULL, "overwrite the learnd.db that DIR holds"},
    [FLAG_CONTAINS] = {"contains", "TEXT", "only models whose names hold this text"},
    [FLAG_WORST] = {"worst", NULL, "worst first, by recent error beside the baseline"},
    [FLAG_LIMIT] = {"limit", "COUNT", "stop after this many"},
    [FLAG_CONNECT] = {"connect", "ADDR",
                      "HOST:PORT or a socket's path (default: " LEARND_DEFAULT_ADDRESS ")",
                      "LEARND_ADDRESS"},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS",
                      "give up on a daemon that is silent or gone this long (default: 60)"},
    [FLAG_TOKEN_FILE] = {"token-file", "FILE",
                         "holds the token (default: the token is $LEARND_TOKEN)"},
    [FLAG_ALLOW_CLEAR_TOKEN] = {"allow-clear-token", NULL,
                                "send the token to another machine even without TLS"},
    [FLAG_TLS] = {"tls", NULL, "use TLS; the next three imply it", "LEARND_TLS"},
    [FLAG_TLS_CA] = {"tls-ca", "FILE", "trust these authorities, not the system's",
                     "LEARND_TLS_CA"},
    [FLAG_TLS_CERTIFICATE] = {"tls-certificate", "FILE", "the client's certificate",
                              "LEARND_TLS_CERTIFICATE"},
    [FLAG_TLS_KEY] = {"tls-key", "FILE", "its key, if that is in another file", "LEARND_TLS_KEY"},
    [FLAG_JSON] = {"json", NULL, "print the reply as JSON"},
    [FLAG_HELP] = {"help", NULL, "explain learnctl, or a command"},
    [FLAG_VERSION] = {"version", NULL, "print learnctl's version"},
};

#define NOTATION_FLAGS (FLAG_BIT(FLAG_DECIMAL) | FLAG_BIT(FLAG_DATES))
#define FILE_FLAGS                                                              \
    (FLAG_BIT(FLAG_FORMAT) | FLAG_BIT(FLAG_SEPARATOR) | FLAG_BIT(FLAG_HEADER) | \
     FLAG_BIT(FLAG_NO_HEADER) | FLAG_BIT(FLAG_SKIP) | FLAG_BIT(FLAG_ENCODING))
#define INPUT_FLAGS                                                                            \
    (FLAG_BIT(FLAG_TARGET) | FLAG_BIT(FLAG_IGNORE) | FLAG_BIT(FLAG_MISSING) | NOTATION_FLAGS | \
     FILE_FLAGS)

static const struct command commands[] = {
    {"try", command_try, TAKES_INPUT, INPUT_FLAGS | FLAG_BIT(FLAG_TASK), FLAG_BIT(FLAG_TARGET),
     "Score every rule on a file, beside the baselines; this needs no daemon",
     "Each row is predicted before it is learnt. Nothing is kept.\n"
     "\n"
     "  learnctl try turbine.csv --target NOX\n"},
    {"learn", command_learn, TAKES_SAMPLES,
     INPUT_FLAGS | FLAG_BIT(FLAG_TASK) | FLAG_BIT(FLAG_SOURCE), FLAG_BIT(FLAG_TARGET),
     "Learn from a file, or from one sample",
     "FILE is CSV, TSV, JSON Lines or LIBSVM, which needs no --target; - is standard input.\n"
     "The model is created if need be.\n"
     "\n"
     "  learnctl learn turbine turbine.csv --target NOX\n"
     "  learnctl learn pump rpm=900 valve=open power=3.2 --target power\n"},
    {"predict", command_predict, TAKES_SAMPLES, INPUT_FLAGS | FLAG_BIT(FLAG_ID), 0,
     "Predict for each row of a file, or for one row",
     "For a file it prints CSV, in the order of the rows. For JSON Lines, or with --json, it\n"
     "prints one reply a line.\n"
     "\n"
     "  learnctl predict pump rpm=950 valve=open\n"
     "  learnctl predict turbine tomorrow.csv > predictions.csv\n"},
    {"label", command_label, TAKES_LABEL, 0, 0,
     "Give the outcome for a row that was predicted with --id",
     "  learnctl predict pump rpm=950 valve=open --id run-17\n"
     "  learnctl label pump id=run-17 y=3.4\n"},
    {"explain", command_explain, TAKES_ROW, NOTATION_FLAGS, 0,
     "Rank the features, or show each one's share in a prediction",
     "  learnctl explain pump\n"
     "  learnctl explain pump rpm=950 valve=open\n"},
    {"status", command_status, TAKES_MODEL, 0, 0, "Show how a model does beside the baselines",
     "Each sample is predicted before it is learnt, so these are errors on unseen data.\n"},
    {"weights", command_weights, TAKES_MODEL, 0, 0, "Show a linear model's weights, in your units",
     "A model is linear with kernel=linear, rule=kaczmarz or rule=bregman.\n"},
    {"create", command_create, TAKES_OPTIONS, 0, 0, "Create a model with options of your choice",
     "Only task is required; docs/models.md lists the options. With start_from=OTHER alone, it\n"
     "starts as a copy of that model. A name that ends in * makes a template, from which each\n"
     "name that it covers gets its model.\n"
     "\n"
     "  learnctl create line task=regress rule=kaczmarz\n"
     "  learnctl create spam task=classify kernel=gaussian,linear budget=1024\n"
     "  learnctl create 'pump/*' start_from=pumps-pooled\n"},
    {"set", command_set, TAKES_OPTIONS, 0, 0,
     "Change how a model takes records; it keeps what it has learnt",
     "docs/records.md lists these options. An empty value takes one away.\n"
     "\n"
     "  learnctl set turbine target=NOX key=\n"},
    {"list", command_list, TAKES_PREFIX,
     FLAG_BIT(FLAG_CONTAINS) | FLAG_BIT(FLAG_WORST) | FLAG_BIT(FLAG_LIMIT), 0,
     "List the models, each with its recent error beside the better baseline",
     "The error is RMSE, or the error rate.\n"
     "\n"
     "  learnctl list pump/ --worst --limit 10\n"},
    {"top", command_top, TAKES_PREFIX, FLAG_BIT(FLAG_CONTAINS), 0, "Watch the models, worst first",
     "q quits. Without a terminal it prints one frame, and with --json the totals.\n"
     "Here --timeout is 5 by default.\n"
     "\n"
     "  learnctl top pump/\n"},
    {"watch", command_watch, TAKES_OPTIONS, 0, 0,
     "Print a model's predictions, drift, anomalies and alarms as they happen",
     "A name that ends in * stands for all that start so. With --json it prints an event a line.\n"
     "\n"
     "  learnctl watch pump\n"
     "  learnctl watch 'pump/*' events=drift,anomaly threshold=2\n"},
    {"alarms", command_alarms, TAKES_PREFIX, 0, 0, "List the alarms that are raised",
     "A model has one if it was given a tolerance, such as alarm=0.05.\n"},
    {"clear", command_operate, TAKES_MODEL, 0, 0, "Clear a model's alarm",
     "It comes back if the fault is still there.\n"},
    {"renew", command_operate, TAKES_MODEL, 0, 0,
     "Clear a model's alarm, and take what comes from now on for normal", NULL},
    {"pause", command_operate, TAKES_MODEL, 0, 0,
     "Stop a model's learning and alarms, as for maintenance", "It goes on predicting.\n"},
    {"resume", command_operate, TAKES_MODEL, 0, 0, "Let a paused model learn again", NULL},
    {"challenge", command_challenge, TAKES_OPTIONS, 0, 0,
     "Try other options beside a model, on the same samples",
     "The challenger serves no prediction, and replaces any earlier one. status compares the two.\n"
     "\n"
     "  learnctl challenge pump rule=kaczmarz\n"
     "  learnctl challenge pump start_from=pumps-pooled\n"},
    {"promote", command_promote, TAKES_MODEL, 0, 0, "Put a model's challenger in its place",
     "What it replaces is kept as a snapshot, so this can be undone.\n"},
    {"dismiss", command_dismiss, TAKES_MODEL, 0, 0, "Delete a model's challenger", NULL},
    {"drop", command_drop, TAKES_MODEL, 0, 0, "Delete a model for good", NULL},
    {"snapshot", command_snapshot, TAKES_SNAPSHOT, 0, 0, "Save a model as it is now, under a name",
     "  learnctl snapshot pump before-overhaul\n"},
    {"snapshots", command_snapshots, TAKES_MODEL, 0, 0, "List a model's snapshots, oldest first",
     "The daemon takes those named auto-N by itself. The error is RMSE, or the error rate.\n"},
    {"restore", command_restore, TAKES_MOMENT, FLAG_BIT(FLAG_AGO), 0,
     "Take a model back to a snapshot",
     "What it replaces is kept as a snapshot too, so this can be undone.\n"
     "\n"
     "  learnctl restore pump before-overhaul\n"
     "  learnctl restore pump --ago 90m\n"},
    {"forget", command_forget, TAKES_SNAPSHOT, 0, 0, "Delete a snapshot for good", NULL},
    {"export", command_export, TAKES_FILE, 0, 0,
     "Write a model to a file, for any learnd to import",
     "- is standard output.\n"
     "\n"
     "  learnctl export pump pump.model\n"},
    {"import", command_import, TAKES_FILE, 0, 0, "Create or replace a model from an exported file",
     "- is standard input. What it replaces is kept as a snapshot.\n"
     "\n"
     "  learnctl export pump - | learnctl import pump-copy -\n"},
    {"backup", command_backup, TAKES_FOLDER, FLAG_BIT(FLAG_REPLACE), 0,
     "Copy the daemon's whole state into a folder",
     "The daemon goes on working meanwhile. `learnd --state DIR` runs from the copy.\n"},
    {"ping", command_ping, TAKES_NOTHING, 0, 0, "Check that the daemon answers", NULL},
};

const char *const operand_texts[] = {
    [TAKES_NOTHING] = "",
    [TAKES_PREFIX] = " [PREFIX]",
    [TAKES_MODEL] = " MODEL",
    [TAKES_FOLDER] = " DIR",
    [TAKES_INPUT] = " FILE",
    [TAKES_SNAPSHOT] = " MODEL SNAPSHOT",
    [TAKES_MOMENT] = " MODEL {SNAPSHOT | --ago SPAN}",
    [TAKES_FILE] = " MODEL FILE",
    [TAKES_OPTIONS] = " MODEL OPTION=VALUE...",
    [TAKES_LABEL] = " MODEL id=ID y=LABEL",
    [TAKES_ROW] = " MODEL [NAME=VALUE...]",
    [TAKES_SAMPLES] = " MODEL {FILE | NAME=VALUE...}",
};

const struct command *command_find(const char *name, struct error *error)
{
    error_set(error, ERROR_UNKNOWN_METHOD, "%s is not among the commands:", QUOTE(text_of(name)));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
        error_list(error, commands[i].name);
    }
    return NULL;
}

static void print_flags(unsigned flags)
{
    puts("\nOptions:");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_text *text = &flag_texts[flag];
        if (!(flags & FLAG_BIT(flag)))
            continue;
        printf("  --%s %-*s %s", text->name, 20 - (int)strlen(text->name),
               text->argument ? text->argument : "", text->help);
        if (text->variable)
            printf(" [$%s]", text->variable);
        putchar('\n');
    }
}

static void print_overview(void)
{
    puts("usage: learnctl [--connect ADDR] [--json] COMMAND ...\n\n"
         "Teaches and asks learnd. For more on a command: learnctl COMMAND --help\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-9s %s\n", commands[i].name, commands[i].summary);
    print_flags(COMMON_FLAGS);
}

void command_print_help(const struct command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("usage: learnctl %s%s", command->name, operand_texts[command->takes]);
    for (enum flag flag = 0; flag < FLAG_CONNECT; flag++)
        if (command->required_flags & FLAG_BIT(flag) && flag_texts[flag].argument)
            printf(" --%s %s", flag_texts[flag].name, flag_texts[flag].argument);
    printf("\n\n%s.\n%s", command->summary, command->details ? command->details : "");
    print_flags(command->flags | COMMON_FLAGS);
}
