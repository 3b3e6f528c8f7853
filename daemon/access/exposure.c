#include "daemon/access/exposure.h"

#include "daemon/access/certificates.h"

bool exposure_is_local(const struct addresses *addresses)
{
    for (size_t i = 0; i < addresses->count; i++)
        if (!address_is_local(&addresses->each[i]))
            return false;
    return true;
}

bool exposure_check(const struct policy *policy, const struct addresses *addresses,
                    enum carriage carriage, struct error *error)
{
    if (exposure_is_local(addresses))
        return true;
    if (carriage == CARRIES_NO_TOKENS)
        return certificates_are_demanded(policy->tls) || policy->allowed.count > 0 ||
               FAIL(error, ERROR_BAD_OPTION,
                    "other machines could reach it, and its protocol carries no token; set "
                    "tls_client_ca or allow");
    return policy->tokens ||
           FAIL(error, ERROR_BAD_OPTION,
                "other machines could reach it, so it needs tokens. Make one with `learnd --tokens "
                "learnd.tokens --new-token admin --rights admin`, then start with `--tokens "
                "learnd.tokens`");
}
