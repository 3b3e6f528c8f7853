#include "daemon/settings.h"

#include "proto/errors.h"
#include "proto/limits.h"
#include "proto/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: learnd [--state DIR] [--listen ADDR]... [--vector TARGET]\n"
    "\n"
    "Learns from streams of samples, and answers predictions.\n"
    "\n"
    "  --state DIR      where models are kept (default: ~/.local/state/learnd)\n"
    "  --listen ADDR    HOST:PORT or a Unix socket's path (default: " LEARND_DEFAULT_ADDRESS ")\n"
    "  --vector TARGET  avx512, avx2, neon or portable (default: the processor's best)\n"
    "  --help, --version\n";

static _Noreturn void refuse(const char *mistake)
{
    if (mistake)
        fprintf(stderr, "learnd: %s\n", mistake);
    fputs("Try learnd --help.\n", stderr);
    exit(2);
}

static const struct simd *find_target(const char *name)
{
    struct error error;
    error_set(&error, ERROR_BAD_OPTION,
              "vector target %s is not among this processor's:", QUOTE(text_of(name)));
    for (size_t rank = 0; simd_available(rank); rank++) {
        if (strcmp(simd_available(rank)->name, name) == 0)
            return simd_available(rank);
        error_list(&error, simd_available(rank)->name);
    }
    refuse(error.message);
}

static void set_state(struct settings *settings, const char *base, const char *rest)
{
    int size = snprintf(settings->state, sizeof settings->state, "%s%s", base, rest);
    if (size <= 0 || size > PATH_MAX - 64)
        refuse("the state folder's path is empty or too long");
}

static void default_state(struct settings *settings)
{
    static const char *const places[][2] = {
        {"STATE_DIRECTORY", ""}, /* from systemd */
        {"XDG_STATE_HOME", "/learnd"},
        {"HOME", "/.local/state/learnd"},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *base = getenv(places[i][0]);
        if (base && *base) {
            set_state(settings, base, places[i][1]);
            return;
        }
    }
    refuse("there is no home folder; name a state folder with --state");
}

static void take_option(struct settings *settings, int option)
{
    switch (option) {
    case 's':
        set_state(settings, optarg, "");
        break;
    case 'l':
        if (settings->listen_count == COUNT_OF(settings->listen))
            refuse("there are too many --listen addresses");
        settings->listen[settings->listen_count++] = optarg;
        break;
    case 'v':
        settings->simd = find_target(optarg);
        break;
    case 'h':
    case 'V':
        fputs(option == 'h' ? usage : "learnd " LEARND_VERSION "\n", stdout);
        exit(0);
    default:
        refuse(NULL);
    }
}

void settings_read(struct settings *settings, int argc, char **argv)
{
    static const struct option options[] = {
        {"state", required_argument, NULL, 's'},  {"listen", required_argument, NULL, 'l'},
        {"vector", required_argument, NULL, 'v'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    *settings = (struct settings){.simd = simd_available(0), .policy = POLICY_DEFAULTS};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        take_option(settings, option);
    if (optind < argc)
        refuse("it takes only options; to send it samples, use learnctl");
    if (!settings->state[0])
        default_state(settings);
    if (settings->listen_count == 0)
        settings->listen[settings->listen_count++] = LEARND_DEFAULT_ADDRESS;
}
