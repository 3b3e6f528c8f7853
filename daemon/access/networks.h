/* Ranges of IP addresses. An IPv4 address is the same whether or not it is mapped into IPv6. */
#pragma once

#include "proto/address.h"

#include <netinet/in.h>

struct network {
    struct in6_addr start; /* IPv4 is held mapped */
    unsigned bits;         /* that its addresses have in common, of 128 */
};

struct networks {
    struct network each[256];
    size_t count;
};

/* An address, or CIDR. */
bool network_parse(struct network *network, const char *text, struct error *error);
struct address_name network_name(const struct network *network);

bool networks_hold(const struct networks *networks, const struct address *address);

/* An empty list admits anyone. */
static inline bool networks_admit(const struct networks *networks, const struct address *address)
{
    return networks->count == 0 || networks_hold(networks, address);
}
