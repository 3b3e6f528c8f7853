/* What a request's headers must show before anything is done for it.
 *
 * A browser lets any site's page send requests here. It says so in Origin and Sec-Fetch-Site,
 * unless the site has pointed its own name at this machine, and then it says so in Host. */
#pragma once

#include "daemon/access/tokens.h"
#include "proto/errors.h"

/* Headers; NULL where one is absent. */
struct claims {
    const char *host, *origin, *fetch_site, *fetch_dest, *authorization;
};

/* Whether someone is opening a page in a tab of its own, perhaps by a link from another site. */
bool guard_is_visit(const struct claims *claims);

bool guard_check_site(const struct claims *claims, const struct token *tokens, struct error *error);

/* NULL if the request may do nothing. */
const struct grant *guard_grant(const struct claims *claims, const struct token *tokens,
                                struct error *error);
