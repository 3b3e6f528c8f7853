#include "daemon/settings/flags.h"

#include "daemon/settings/quantity.h"
#include "daemon/settings/spelling.h"
#include "daemon/settings/table.h"

#include <getopt.h>

enum { FIRST_SETTING = 256 }; /* getopt_long's value for the first row of the table */

static const struct option commands[] = {
    {"config", required_argument, NULL, 'c'},    {"check", no_argument, NULL, 'k'},
    {"new-token", required_argument, NULL, 'n'}, {"rights", required_argument, NULL, 'r'},
    {"prefix", required_argument, NULL, 'p'},    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},         {"reload", required_argument, NULL, 'l'},
};

struct known_flags {
    struct flag_name names[SETTING_COUNT];
    struct option options[SETTING_COUNT + COUNT_OF(commands) + 1];
};

void flags_print_help(void)
{
    puts("usage: learnd [--config FILE] [--check] [--SETTING VALUE]...\n"
         "       learnd --tokens FILE --new-token NAME --rights RIGHTS [--prefix PREFIX]\n"
         "       learnd --reload PID\n\n"
         "Learns from streams of samples, and answers predictions.\n\n"
         "  --config FILE             reads settings as lines such as max_memory = 2G\n"
         "  --check                   checks and prints the settings, and starts nothing\n"
         "  --new-token NAME          adds a token to the file, and prints its secret\n"
         "  --rights RIGHTS           the new token's: predict, learn or admin\n"
         "  --prefix PREFIX           confines it to models whose names start so\n"
         "  --reload PID              has that daemon read its settings again, and waits for it\n"
         "  --help, --version\n\n"
         "Settings, with their defaults. Flags override the file.\n");
    for (const struct setting *setting = setting_table; setting < setting_table + SETTING_COUNT;
         setting++) {
        char usage[64];
        snprintf(usage, sizeof usage, "%s %s%s", setting_flag(setting).string,
                 setting->type->placeholder, setting->type->list_size ? "..." : "");
        printf("  --%-23s %s\n", usage, setting->help);
    }
}

static void list_flags(struct known_flags *known)
{
    *known = (struct known_flags){0};
    for (int i = 0; i < SETTING_COUNT; i++) {
        known->names[i] = setting_flag(&setting_table[i]);
        known->options[i] =
            (struct option){known->names[i].string, required_argument, NULL, FIRST_SETTING + i};
    }
    memcpy(known->options + SETTING_COUNT, commands, sizeof commands);
}

static bool unknown_flag(const struct option *options, const char *word, struct error *error)
{
    struct text flag = {word, strcspn(word, "=")};
    size_t dashes = strspn(word, "-");
    struct spelling spelling = {.typed = {word + dashes, flag.size - dashes}};
    for (; options->name; options++)
        spelling_offer(&spelling, options->name);
    if (spelling.likely)
        return MISTAKE(error, "there is no flag %s; did you mean --%s?", QUOTE(flag),
                       spelling.likely);
    return MISTAKE(error, "there is no flag %s; try learnd --help", QUOTE(flag));
}

static bool take_setting(struct invocation *invocation, const struct setting *setting,
                         struct error *error)
{
    struct settings_sources *sources = &invocation->sources;
    if (sources->flag_count == COUNT_OF(sources->flags))
        return MISTAKE(error, "there are too many flags");
    sources->flags[sources->flag_count++] = (struct flag){setting, optarg};
    if (setting == setting_find("tokens"))
        invocation->order.path = optarg;
    return true;
}

static bool take_daemon(struct invocation *invocation, struct error *error)
{
    size_t process;
    if (!quantity_count(optarg, &process) || process > INT_MAX)
        return MISTAKE(error, "--reload takes the number of the daemon's process");
    invocation->daemon = (pid_t)process;
    return true;
}

static bool take_option(struct invocation *invocation, int option, struct error *error)
{
    switch (option) {
    case 'c':
        if (invocation->sources.config)
            return MISTAKE(error, "there may be only one --config");
        invocation->sources.config = optarg;
        return true;
    case 'n':
        invocation->order.name = optarg;
        return true;
    case 'r':
        invocation->order.rights = optarg;
        return true;
    case 'p':
        invocation->order.prefix = optarg;
        return true;
    case 'l':
        return take_daemon(invocation, error);
    case 'k':
        invocation->action = ACTION_CHECK;
        return true;
    case 'h':
    case 'V':
        invocation->action = option == 'h' ? ACTION_HELP : ACTION_VERSION;
        return true;
    default:
        return take_setting(invocation, &setting_table[option - FIRST_SETTING], error);
    }
}

static bool settle_reload(struct invocation *invocation, struct error *error)
{
    const struct token_order *order = &invocation->order;
    if (invocation->sources.config || invocation->sources.flag_count > 0 || order->name ||
        order->rights || order->prefix || invocation->action != ACTION_SERVE)
        return MISTAKE(error, "--reload stands alone; the daemon keeps the flags that it has");
    invocation->action = ACTION_RELOAD;
    return true;
}

static bool settle_action(struct invocation *invocation, struct error *error)
{
    const struct token_order *order = &invocation->order;
    if (invocation->action >= ACTION_HELP || !(order->name || order->rights || order->prefix))
        return true;
    if (!order->path || !order->name || !order->rights || invocation->action == ACTION_CHECK)
        return MISTAKE(error, "a token is made with learnd --tokens FILE --new-token NAME --rights "
                              "predict|learn|admin [--prefix PREFIX]");
    invocation->action = ACTION_NEW_TOKEN;
    return true;
}

bool flags_read(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    struct known_flags known;
    list_flags(&known);
    *invocation = (struct invocation){.action = ACTION_SERVE};
    for (int option, at = 1; (option = getopt_long(argc, argv, "+:h", known.options, NULL)) != -1;
         at = optind) {
        if (option == '?')
            return unknown_flag(known.options, argv[at], error);
        if (option == ':')
            return MISTAKE(error, "%s requires an argument", argv[at]);
        if (!take_option(invocation, option, error))
            return false;
    }
    if (optind < argc)
        return MISTAKE(error, "it takes only flags; to send it samples, use learnctl");
    return invocation->daemon ? settle_reload(invocation, error) : settle_action(invocation, error);
}
