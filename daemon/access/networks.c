#include "daemon/access/networks.h"

#include "proto/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALL_BITS = 128, IPV4_BITS = 32, IPV4_START = 12 };

static struct in6_addr mapped(struct in_addr ipv4)
{
    struct in6_addr host = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(&host.s6_addr[IPV4_START], &ipv4, sizeof ipv4);
    return host;
}

static struct in6_addr host_of(const struct address *address)
{
    if (address->socket.ss_family == AF_INET)
        return mapped(((const struct sockaddr_in *)&address->socket)->sin_addr);
    return ((const struct sockaddr_in6 *)&address->socket)->sin6_addr;
}

/* A range of IPv6, even ::/0, holds no IPv4 address. */
static bool holds(const struct network *network, struct in6_addr host)
{
    bool ipv4 = IN6_IS_ADDR_V4MAPPED(&host);
    for (unsigned bit = network->bits; bit < ALL_BITS; bit++)
        host.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
    return ipv4 == IN6_IS_ADDR_V4MAPPED(&network->start) &&
           IN6_ARE_ADDR_EQUAL(&host, &network->start);
}

/* Returns how many bits an address of its family has, or 0 if it is none. */
static unsigned parse_host(struct in6_addr *host, struct text text)
{
    char string[INET6_ADDRSTRLEN + 1];
    struct in_addr ipv4;
    snprintf(string, sizeof string, "%.*s", (int)text.size, text.bytes);
    if (inet_pton(AF_INET, string, &ipv4) != 1)
        return inet_pton(AF_INET6, string, host) == 1 ? ALL_BITS : 0;
    *host = mapped(ipv4);
    return IPV4_BITS;
}

bool network_parse(struct network *network, const char *text, struct error *error)
{
    const char *slash = strchrnul(text, '/');
    unsigned most = parse_host(&network->start, (struct text){text, (size_t)(slash - text)});
    size_t digits = *slash ? strspn(slash + 1, "0123456789") : 0;
    unsigned long bits = digits ? strtoul(slash + 1, NULL, 10) : most;
    if (most == 0 || bits > most || (*slash && (digits == 0 || slash[1 + digits])))
        return FAIL(error, ERROR_BAD_OPTION,
                    "it must be one IP address or range, such as 10.1.2.3 or 10.1.0.0/16");
    network->bits = ALL_BITS - most + (unsigned)bits;
    /* 10.1.2.3/2 is more likely a slip than a wish to let in a quarter of the world. */
    return holds(network, network->start) ||
           FAIL(error, ERROR_BAD_OPTION,
                "a range is written with its first address, such as 10.1.0.0/16");
}

struct address_name network_name(const struct network *network)
{
    struct address_name name;
    char host[INET6_ADDRSTRLEN];
    size_t skipped = IN6_IS_ADDR_V4MAPPED(&network->start) ? IPV4_START : 0;
    inet_ntop(skipped ? AF_INET : AF_INET6, &network->start.s6_addr[skipped], host, sizeof host);
    snprintf(name.string, sizeof name.string, "%s/%zu", host, network->bits - 8 * skipped);
    return name;
}

bool networks_hold(const struct networks *networks, const struct address *address)
{
    for (size_t i = 0; i < networks->count; i++)
        if (holds(&networks->each[i], host_of(address)))
            return true;
    return false;
}
