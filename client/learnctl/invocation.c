#include "client/learnctl/invocation.h"

#include "client/learnctl/cell.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/pairs.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

/* What getopt_long returns for an operand, and for the first flag. */
enum { OPERAND = 1, FIRST_FLAG = 256 };
enum { LONGEST_TIMEOUT_S = 86400 };

static void add(struct words *words, const char *word)
{
    words->each = needed(reallocarray(words->each, words->count + 1, sizeof *words->each));
    words->each[words->count++] = word;
}

static bool take_operand(struct invocation *given, const char *word, struct error *error)
{
    if (!given->command)
        return (given->command = command_find(word, error));
    if (!given->model && given->command->takes != TAKES_NOTHING)
        given->model = word;
    else
        add(&given->operands, word);
    return true;
}

static bool take_timeout(struct invocation *given, const char *word, struct error *error)
{
    msgpack_object value = cell_read(text_of(word));
    double seconds;
    if (!value_number(&value, &seconds) || seconds <= 0 || seconds > LONGEST_TIMEOUT_S)
        return FAIL(error, ERROR_BAD_OPTION, "--timeout is %s; it must be seconds, up to %d",
                    QUOTE(text_of(word)), LONGEST_TIMEOUT_S);
    given->timeout_ms = (int)ceil(seconds * 1000);
    return true;
}

static bool take_source(struct invocation *given, const char *word, struct error *error)
{
    given->source = word;
    return (*word && strlen(word) <= LIMIT_SOURCE_BYTES) ||
           FAIL(error, ERROR_BAD_OPTION, "--source needs a name of 1 to %d bytes",
                LIMIT_SOURCE_BYTES);
}

static bool take_flag(struct invocation *given, enum flag flag, const char *word,
                      struct error *error)
{
    switch (flag) {
    case FLAG_TARGET:
        if (given->target)
            return FAIL(error, ERROR_BAD_OPTION, "a model has one --target");
        given->target = word;
        break;
    case FLAG_TASK:
        given->task = word;
        break;
    case FLAG_SOURCE:
        return take_source(given, word, error);
    case FLAG_ID:
        given->id = word;
        break;
    case FLAG_IGNORE:
        add(&given->ignored, word);
        break;
    case FLAG_MISSING:
        add(&given->missing, word);
        break;
    case FLAG_CONNECT:
        given->address = word;
        break;
    case FLAG_TIMEOUT:
        return take_timeout(given, word, error);
    default:
        given->json |= flag == FLAG_JSON;
    }
    return true;
}

static void list_options(struct option options[FLAG_COUNT])
{
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        options[flag] = (struct option){
            .name = flag_texts[flag].name,
            .has_arg = flag_texts[flag].argument ? required_argument : no_argument,
            .val = FIRST_FLAG + flag,
        };
}

static bool take_words(struct invocation *given, int argc, char **argv, unsigned *flags,
                       struct error *error)
{
    struct option options[FLAG_COUNT + 1] = {0};
    list_options(options);
    for (int at = 1, found; (found = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
         at = optind) {
        if (found == '?' || found == ':')
            return FAIL(error, ERROR_BAD_OPTION, "%s %s", QUOTE(text_of(argv[at])),
                        found == ':' ? "needs a value" : "is not an option");
        enum flag flag = found >= FIRST_FLAG ? (enum flag)(found - FIRST_FLAG) : FLAG_HELP;
        if (found == OPERAND ? !take_operand(given, optarg, error)
                             : !take_flag(given, flag, optarg, error))
            return false;
        *flags |= found == OPERAND ? 0 : FLAG_BIT(flag);
    }
    while (optind < argc) /* those after "--" */
        if (!take_operand(given, argv[optind++], error))
            return false;
    return true;
}

static bool check_flags(const struct command *command, unsigned flags, struct error *error)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_text *text = &flag_texts[flag];
        if (flags & FLAG_BIT(flag) & ~(command->flags | COMMON_FLAGS))
            return FAIL(error, ERROR_BAD_OPTION, "%s takes no --%s", command->name, text->name);
        if (command->required_flags & FLAG_BIT(flag) & ~flags)
            return FAIL(error, ERROR_BAD_OPTION, "%s needs --%s %s: %s", command->name, text->name,
                        text->argument, text->help);
    }
    return true;
}

static bool check_operands(const struct invocation *given, struct error *error)
{
    const struct command *command = given->command;
    struct words operands = given->operands;
    if (command->takes != TAKES_NOTHING && !given->model)
        return FAIL(error, ERROR_BAD_REQUEST, "%s needs a model's name", command->name);
    if (command->takes == TAKES_SAMPLES && operands.count == 0)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%s needs a model's name, then a file or NAME=VALUE pairs", command->name);
    if (command->takes == TAKES_SAMPLES && source_is_file(operands))
        return !given->id || FAIL(error, ERROR_BAD_REQUEST, "--id is for one row, not a file");
    if (command->takes != TAKES_NOTHING && command->takes != TAKES_MODEL)
        return pairs_check(operands, error);
    return operands.count == 0 || FAIL(error, ERROR_BAD_REQUEST, "%s does not expect %s",
                                       command->name, QUOTE(text_of(operands.each[0])));
}

static _Noreturn void leave(struct invocation *given, int status)
{
    invocation_free(given);
    exit(status);
}

static _Noreturn void refuse(struct invocation *given, const char *mistake)
{
    complain("%s", mistake);
    fprintf(stderr, "Try learnctl %s%s--help.\n", given->command ? given->command->name : "",
            given->command ? " " : "");
    leave(given, 2);
}

void invocation_read(struct invocation *given, int argc, char **argv)
{
    struct error error;
    unsigned flags = 0;
    const char *address = getenv("LEARND_ADDRESS");
    *given = (struct invocation){.address = address && *address ? address : LEARND_DEFAULT_ADDRESS};
    if (!take_words(given, argc, argv, &flags, &error))
        refuse(given, error.message);
    if (flags & FLAG_BIT(FLAG_HELP)) {
        command_print_help(given->command);
        leave(given, 0);
    }
    if (flags & FLAG_BIT(FLAG_VERSION)) {
        puts("learnctl " LEARND_VERSION);
        leave(given, 0);
    }
    if (!given->command)
        refuse(given, "name a command");
    if (!check_operands(given, &error) || !check_flags(given->command, flags, &error))
        refuse(given, error.message);
}

void invocation_free(struct invocation *given)
{
    free(given->operands.each);
    free(given->ignored.each);
    free(given->missing.each);
}
