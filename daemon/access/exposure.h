/* The rule on where the daemon may listen: beyond this machine, only behind a guard. */
#pragma once

#include "daemon/policy.h"

enum carriage { CARRIES_TOKENS, CARRIES_NO_TOKENS }; /* of a listener's protocol */

/* Whether each is a loopback address or a Unix socket. */
bool exposure_is_local(const struct addresses *addresses);

bool exposure_check(const struct policy *policy, const struct addresses *addresses,
                    enum carriage carriage, struct error *error);
