#include "daemon/settings/endpoints.h"

#include "daemon/access/exposure.h"
#include "daemon/log.h"

static const struct {
    const char *name;
    enum carriage carriage;
} traits[PROTOCOLS] = {
    [PROTOCOL_RPC] = {"listen", CARRIES_TOKENS},
    [PROTOCOL_HTTP] = {"http", CARRIES_TOKENS},
    [PROTOCOL_LINES] = {"lines", CARRIES_NO_TOKENS},
};

const char *protocol_name(enum protocol protocol)
{
    return traits[protocol].name;
}

struct endpoint *endpoints_add(struct endpoints *endpoints, const char *name, struct error *error)
{
    if (endpoints->count == COUNT_OF(endpoints->each)) {
        error_set(error, ERROR_BAD_OPTION, "there are too many; %zu are allowed", endpoints->count);
        return NULL;
    }
    struct endpoint *endpoint = &endpoints->each[endpoints->count++];
    *endpoint = (struct endpoint){0};
    snprintf(endpoint->name, sizeof endpoint->name, "%s", name);
    return endpoint;
}

bool endpoints_are_same(const struct endpoints *a, const struct endpoints *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->each[i].name, b->each[i].name) != 0)
            return false;
    return a->count == b->count;
}

bool endpoints_check_exposure(const struct endpoints all[PROTOCOLS], const struct policy *policy,
                              struct error *error)
{
    for (enum protocol protocol = 0; protocol < PROTOCOLS; protocol++) {
        for (size_t i = 0; i < all[protocol].count; i++) {
            const struct endpoint *endpoint = &all[protocol].each[i];
            if (!exposure_check(policy, &endpoint->addresses, traits[protocol].carriage, error)) {
                error_prefix(error, "will not listen on %s", endpoint->name);
                return false;
            }
        }
    }
    return true;
}

static const struct endpoint *first_exposed(const struct endpoints *endpoints)
{
    for (size_t i = 0; i < endpoints->count; i++)
        if (!exposure_is_local(&endpoints->each[i].addresses))
            return &endpoints->each[i];
    return NULL;
}

void endpoints_warn_if_plain(const struct endpoints all[PROTOCOLS], const struct policy *policy)
{
    for (enum protocol protocol = 0; protocol < PROTOCOLS && !policy->tls; protocol++) {
        const struct endpoint *exposed = first_exposed(&all[protocol]);
        if (exposed)
            log_line(LOG_WARNING,
                     "%ssamples sent to %s can be read on the network; set tls_certificate and "
                     "tls_key",
                     traits[protocol].carriage == CARRIES_TOKENS ? "tokens and " : "",
                     exposed->name);
    }
}
