#include "daemon/settings/settings.h"

#include "daemon/access/exposure.h"
#include "daemon/settings/config_file.h"
#include "daemon/settings/memory.h"
#include "daemon/settings/table.h"
#include "daemon/settings/token_file.h"

#include <stdlib.h>

/* A flag that may be repeated replaces the file's whole list. */
static bool apply_flags(struct settings *settings, const struct settings_sources *sources,
                        struct error *error)
{
    for (size_t i = 0; i < sources->flag_count; i++)
        setting_clear(sources->flags[i].setting, settings);
    for (size_t i = 0; i < sources->flag_count; i++) {
        const struct flag *flag = &sources->flags[i];
        if (!setting_apply(flag->setting, settings, flag->value, error)) {
            error_prefix(error, "--%s", setting_flag(flag->setting).string);
            return false;
        }
    }
    return true;
}

static bool default_state(struct settings *settings, struct error *error)
{
    static const char *const places[][2] = {
        {"STATE_DIRECTORY", ""}, /* from systemd */
        {"XDG_STATE_HOME", "/learnd"},
        {"HOME", "/.local/state/learnd"},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *base = getenv(places[i][0]);
        char path[PATH_MAX];
        if (base && *base) {
            snprintf(path, sizeof path, "%s%s", base, places[i][1]);
            return setting_apply(setting_find("state"), settings, path, error);
        }
    }
    return MISTAKE(error, "there is no home folder; name a state folder with --state");
}

static bool fill_gaps(struct settings *settings, struct error *error)
{
    return (settings->state[0] || default_state(settings, error)) &&
           (settings->listen.count > 0 ||
            setting_apply(setting_find("listen"), settings, LEARND_DEFAULT_ADDRESS, error));
}

static bool check_listeners(const struct endpoints *endpoints, const struct policy *policy,
                            struct error *error)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->each[i];
        if (!exposure_check(policy, &endpoint->addresses, CARRIES_TOKENS, error)) {
            error_prefix(error, "will not listen on %s", endpoint->name);
            return false;
        }
    }
    return true;
}

bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error)
{
    struct policy *policy = &settings->policy;
    *settings = (struct settings){.simd = simd_available(0), .policy = POLICY_DEFAULTS};
    policy->most_memory = (memory_available() / 4 * 3) >> 20 << 20;
    bool good =
        (!sources->config || config_file_read(sources->config, settings, error)) &&
        apply_flags(settings, sources, error) && fill_gaps(settings, error) &&
        (!settings->tokens[0] || token_file_read(settings->tokens, &policy->tokens, error)) &&
        certificates_load(&settings->certificates, &policy->tls, error) &&
        check_listeners(&settings->listen, policy, error) &&
        check_listeners(&settings->http, policy, error);
    if (!good)
        settings_free(settings);
    return good;
}

void settings_free(struct settings *settings)
{
    tokens_free(settings->policy.tokens);
    SSL_CTX_free(settings->policy.tls);
}
