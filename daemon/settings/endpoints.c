#include "daemon/settings/endpoints.h"

#include "daemon/access/exposure.h"
#include "daemon/log.h"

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

bool endpoints_check_exposure(const struct endpoints *endpoints, const struct policy *policy,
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

void endpoints_warn_if_plain(const struct endpoints *endpoints, const struct policy *policy)
{
    for (size_t i = 0; i < endpoints->count && !policy->tls; i++) {
        if (!exposure_is_local(&endpoints->each[i].addresses)) {
            log_line(LOG_WARNING,
                     "tokens and samples sent to %s can be read on the network; set "
                     "tls_certificate and tls_key",
                     endpoints->each[i].name);
            return;
        }
    }
}
