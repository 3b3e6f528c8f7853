#include "client/learnctl/invocation.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/dialect.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/pairs.h"
#include "client/learnctl/show.h"
#include "client/learnctl/times.h"
#include "client/learnctl/upload.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

/* What getopt_long returns for an operand, for --token, and for the first flag. */
enum { OPERAND = 1, BARE_TOKEN, FIRST_FLAG = 256 };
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
    if (!given->model && given->command->takes >= TAKES_MODEL)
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
    given->link.timeout_ms = (int)ceil(seconds * 1000);
    return true;
}

static bool take_limit(struct invocation *given, const char *word, struct error *error)
{
    msgpack_object value = cell_read(text_of(word));
    given->limit = value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value.via.u64 : 0;
    return given->limit > 0 ||
           FAIL(error, ERROR_BAD_OPTION, "--limit is %s; it must be a count, from 1 up",
                QUOTE(text_of(word)));
}

static bool take_source(struct invocation *given, const char *word, struct error *error)
{
    given->source = word;
    return (*word && strlen(word) <= UPLOAD_NAME_BYTES) ||
           FAIL(error, ERROR_BAD_OPTION, "--source needs a name of 1 to %d bytes",
                UPLOAD_NAME_BYTES);
}

/* For a flag that needs no check. */
static void store_flag(struct invocation *given, enum flag flag, const char *word)
{
    const char **strings[FLAG_COUNT] = {
        [FLAG_TASK] = &given->task,
        [FLAG_ENCODING] = &given->encoding,
        [FLAG_ID] = &given->id,
        [FLAG_CONTAINS] = &given->contains,
        [FLAG_CONNECT] = &given->link.address,
        [FLAG_TOKEN_FILE] = &given->token_file,
        [FLAG_TLS_CA] = &given->link.tls_ca,
        [FLAG_TLS_CERTIFICATE] = &given->link.tls_certificate,
        [FLAG_TLS_KEY] = &given->link.tls_key,
    };
    bool *switches[FLAG_COUNT] = {
        [FLAG_REPLACE] = &given->replace,
        [FLAG_WORST] = &given->worst,
        [FLAG_ALLOW_CLEAR_TOKEN] = &given->link.allow_clear_token,
        [FLAG_TLS] = &given->link.tls,
        [FLAG_JSON] = &given->json,
    };
    if (strings[flag])
        *strings[flag] = word;
    if (switches[flag])
        *switches[flag] = true;
}

static void take_environment(struct invocation *given)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_text *text = &flag_texts[flag];
        const char *value = text->variable ? getenv(text->variable) : NULL;
        if (value && *value && (text->argument || strcmp(value, "0") != 0))
            store_flag(given, flag, value);
    }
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
    case FLAG_SOURCE:
        return take_source(given, word, error);
    case FLAG_LIMIT:
        return take_limit(given, word, error);
    case FLAG_IGNORE:
        add(&given->ignored, word);
        break;
    case FLAG_MISSING:
        add(&given->missing, word);
        break;
    case FLAG_AGO:
        return times_read_span(word, &given->ago_ms) ||
               FAIL(error, ERROR_BAD_OPTION, "--ago is %s; write it like 45s, 90m, 1h30m or 2d",
                    QUOTE(text_of(word)));
    case FLAG_TIMEOUT:
        return take_timeout(given, word, error);
    default:
        store_flag(given, flag, word);
        return dialect_take_flag(given, flag, word, error);
    }
    return true;
}

/* --token is there only to be refused; it would otherwise pass for --token-file cut short. */
static void list_options(struct option options[FLAG_COUNT + 1])
{
    options[FLAG_COUNT] = (struct option){"token", optional_argument, NULL, BARE_TOKEN};
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        options[flag] = (struct option){
            .name = flag_texts[flag].name,
            .has_arg = flag_texts[flag].argument ? required_argument : no_argument,
            .val = FIRST_FLAG + flag,
        };
}

/* A value is not shown, since it may be a secret. */
static bool refuse_option(int found, const char *word, struct error *error)
{
    if (found == BARE_TOKEN)
        return FAIL(error, ERROR_BAD_OPTION,
                    "other users can read an argument, so the token goes in $LEARND_TOKEN, "
                    "or in a file for --token-file");
    struct text name = {word, strcspn(word, "=")};
    return FAIL(error, ERROR_BAD_OPTION, "%s %s", QUOTE(name),
                found == ':'      ? "needs a value"
                : word[name.size] ? "is not an option with a value"
                                  : "is not an option");
}

static bool take_words(struct invocation *given, int argc, char **argv, unsigned *flags,
                       struct error *error)
{
    struct option options[FLAG_COUNT + 2] = {0};
    list_options(options);
    for (int at = 1, found; (found = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
         at = optind) {
        if (found == '?' || found == ':' || found == BARE_TOKEN)
            return refuse_option(found, argv[at], error);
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

/* Whether a file needs a target depends on its format. */
static bool check_flags(const struct invocation *given, unsigned flags, struct error *error)
{
    const struct command *command = given->command;
    unsigned required = source_is_file(given) ? 0 : command->required_flags;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_text *text = &flag_texts[flag];
        if (flags & FLAG_BIT(flag) & ~(command->flags | COMMON_FLAGS))
            return FAIL(error, ERROR_BAD_OPTION, "%s takes no --%s", command->name, text->name);
        if (required & FLAG_BIT(flag) & ~flags)
            return FAIL(error, ERROR_BAD_OPTION, "%s needs --%s %s: %s", command->name, text->name,
                        text->argument, text->help);
    }
    return true;
}

/* For a command that takes one word after its model, or none. */
static bool check_words(const struct invocation *given, struct error *error)
{
    const struct command *command = given->command;
    size_t wanted =
        command->takes != TAKES_NOTHING && command->takes != TAKES_MODEL && given->ago_ms < 0;
    if (given->operands.count < wanted && command->takes != TAKES_PREFIX)
        return FAIL(error, ERROR_BAD_REQUEST, "%s needs%s", command->name,
                    operand_texts[command->takes]);
    return given->operands.count <= wanted ||
           FAIL(error, ERROR_BAD_REQUEST, "%s does not expect %s%s", command->name,
                QUOTE(text_of(given->operands.each[wanted])),
                given->ago_ms < 0 ? "" : " beside --ago");
}

static bool check_operands(const struct invocation *given, struct error *error)
{
    const struct command *command = given->command;
    struct words operands = given->operands;
    if (command->takes >= TAKES_MODEL && !given->model)
        return FAIL(error, ERROR_BAD_REQUEST, "%s needs a model's name", command->name);
    if (command->run == command_challenge && operands.count == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "challenge needs%s", operand_texts[command->takes]);
    if (command->takes == TAKES_SAMPLES && operands.count == 0)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%s needs a model's name, then a file or NAME=VALUE pairs", command->name);
    if (command->takes == TAKES_SAMPLES && source_is_file(given))
        return !given->id || FAIL(error, ERROR_BAD_REQUEST, "--id is for one row, not a file");
    return command->takes >= TAKES_OPTIONS ? pairs_check(operands, error)
                                           : check_words(given, error);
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
    *given = (struct invocation){.link.address = LEARND_DEFAULT_ADDRESS, .ago_ms = -1};
    take_environment(given);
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
    if (!check_operands(given, &error) || !check_flags(given, flags, &error))
        refuse(given, error.message);
}

void invocation_free(struct invocation *given)
{
    free(given->operands.each);
    free(given->ignored.each);
    free(given->missing.each);
}
