/* Where each protocol is served. */
#pragma once

#include "daemon/policy.h"

enum protocol { PROTOCOL_RPC, PROTOCOL_HTTP, PROTOCOL_LINES, PROTOCOLS };

/* That of its setting, and of the sockets that systemd passes for it. */
const char *protocol_name(enum protocol protocol);

/* An address is looked up once, so that what is bound is what was checked. */
struct endpoint {
    char name[256];
    struct addresses addresses;
    int descriptor; /* of a socket that systemd has passed, else 0 */
};

struct endpoints {
    struct endpoint each[16];
    size_t count;
};

/* NULL if there is no room. */
struct endpoint *endpoints_add(struct endpoints *endpoints, const char *name, struct error *error);

bool endpoints_are_same(const struct endpoints *a, const struct endpoints *b);
bool endpoints_check_exposure(const struct endpoints all[PROTOCOLS], const struct policy *policy,
                              struct error *error);
void endpoints_warn_if_plain(const struct endpoints all[PROTOCOLS], const struct policy *policy);
