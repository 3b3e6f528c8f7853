#include "daemon/settings/settings.h"

#include "daemon/settings/config_file.h"
#include "daemon/settings/credential.h"
#include "daemon/settings/declaration.h"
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
           (settings->endpoints[PROTOCOL_RPC].count > 0 ||
            setting_apply(setting_find("listen"), settings, LEARND_DEFAULT_ADDRESS, error));
}

static bool read_config(struct settings *settings, const char *path, enum freshness demanded,
                        struct error *error)
{
    char source[PATH_MAX];
    return !path || (credential_locate(path, demanded, source, error) &&
                     config_file_read(path, source, settings, error));
}

static bool read_tokens(struct settings *settings, enum freshness demanded, struct error *error)
{
    char source[PATH_MAX];
    return !settings->tokens[0] ||
           (credential_locate(settings->tokens, demanded, source, error) &&
            token_file_read(settings->tokens, source, &settings->policy.tokens, error));
}

static bool read_certificates(struct settings *settings, enum freshness demanded,
                              struct error *error)
{
    struct certificates found;
    return credential_locate_certificates(&settings->certificates, demanded, &found, error) &&
           certificates_load(&found, &settings->policy.tls, error);
}

static bool load(struct settings *settings, const struct settings_sources *sources,
                 enum freshness demanded, struct error *error)
{
    *settings = (struct settings){.simd = simd_available(0), .policy = POLICY_DEFAULTS};
    settings->policy.most_memory = (memory_available() / 4 * 3) >> 20 << 20;
    bool good = read_config(settings, sources->config, demanded, error) &&
                apply_flags(settings, sources, error) &&
                passed_sockets_join(&sources->passed, settings->endpoints, error) &&
                fill_gaps(settings, error) && read_tokens(settings, demanded, error) &&
                read_certificates(settings, demanded, error) &&
                mqtt_settings_complete(&settings->mqtt, demanded, error) &&
                endpoints_check_exposure(settings->endpoints, &settings->policy, error);
    if (!good)
        settings_free(settings);
    return good;
}

bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error)
{
    if (!load(settings, sources, MAY_HAVE_CHANGED, error))
        return false;
    endpoints_warn_if_plain(settings->endpoints, &settings->policy);
    return true;
}

static void warn_unless_same(const char *name, bool same)
{
    if (!same)
        log_line(LOG_WARNING, "%s has changed, but stays as it was until a restart", name);
}

static void keep_what_needs_a_restart(struct settings *fresh, struct settings *old)
{
    warn_unless_same("state", strcmp(fresh->state, old->state) == 0);
    for (enum protocol each = 0; each < PROTOCOLS; each++)
        warn_unless_same(protocol_name(each),
                         endpoints_are_same(&fresh->endpoints[each], &old->endpoints[each]));
    warn_unless_same("an mqtt setting", mqtt_settings_succeed(&fresh->mqtt, &old->mqtt));
    warn_unless_same("vector", fresh->simd == old->simd);
    memcpy(fresh->state, old->state, sizeof fresh->state);
    memcpy(fresh->endpoints, old->endpoints, sizeof fresh->endpoints);
    fresh->simd = old->simd;
}

bool settings_reload(struct settings *settings, const struct settings_sources *sources,
                     struct error *error)
{
    struct settings fresh;
    if (!load(&fresh, sources, UNCHANGED, error))
        return false;
    /* The listeners that are open stay so. */
    if (!endpoints_check_exposure(settings->endpoints, &fresh.policy, error)) {
        settings_free(&fresh);
        return false;
    }
    keep_what_needs_a_restart(&fresh, settings);
    tokens_succeed(&fresh.policy.tokens, settings->policy.tokens, &settings->retired);
    fresh.retired = settings->retired;
    settings->policy.tokens = settings->retired = NULL;
    settings_free(settings);
    *settings = fresh;
    endpoints_warn_if_plain(settings->endpoints, &settings->policy);
    return true;
}

void settings_free(struct settings *settings)
{
    tokens_free(settings->policy.tokens);
    tokens_free(settings->retired);
    declarations_free(settings->models);
    SSL_CTX_free(settings->policy.tls); /* each connection holds on to its own */
    SSL_CTX_free(settings->mqtt.config.tls);
}
