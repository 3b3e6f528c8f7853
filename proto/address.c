#include "proto/address.h"

#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>

static void add(struct addresses *found, const void *socket, socklen_t size)
{
    struct address address = {.size = size};
    memcpy(&address.socket, socket, size);
    for (size_t i = 0; i < found->count; i++)
        if (memcmp(&found->each[i].socket, socket, size) == 0)
            return;
    if (found->count < COUNT_OF(found->each))
        found->each[found->count++] = address;
}

static bool resolve_path(const char *path, struct addresses *found, struct error *error)
{
    struct sockaddr_un socket = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof socket.sun_path)
        return FAIL(error, ERROR_BAD_ADDRESS, "a socket's path may be %zu bytes long",
                    sizeof socket.sun_path - 1);
    memcpy(socket.sun_path, path, strlen(path));
    add(found, &socket, sizeof socket);
    return true;
}

static bool is_number(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

static bool resolve_host(struct text host, const char *port, struct addresses *found,
                         struct error *error)
{
    if (host.size == 0 || !*port || !is_number(port) || strtoul(port, NULL, 10) > 65535)
        return FAIL(error, ERROR_BAD_ADDRESS,
                    "an address is HOST:PORT, with a port up to 65535, or a socket's path");
    char name[NI_MAXHOST];
    snprintf(name, sizeof name, "%.*s", (int)host.size, host.bytes);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *results;
    int status = getaddrinfo(name, port, &hints, &results);
    if (status != 0)
        return FAIL(error, ERROR_BAD_ADDRESS, "host %s: %s", QUOTE(host), gai_strerror(status));
    for (const struct addrinfo *result = results; result; result = result->ai_next)
        add(found, result->ai_addr, result->ai_addrlen);
    freeaddrinfo(results);
    return true;
}

bool address_is_path(const char *text)
{
    /* Neither a bare port, nor a bare host, nor a URL must become a file's name. */
    if (text[strspn(text, "0123456789.")] == '\0' || strcmp(text, "localhost") == 0)
        return false;
    return !strstr(text, "://") && (!strchr(text, ':') || strchr(text, '/'));
}

struct text address_host(const char *text)
{
    const char *colon = strrchr(text, ':');
    struct text host = {text, colon && !strchr(text, '/') ? (size_t)(colon - text) : 0};
    bool bracketed = host.size >= 2 && text[0] == '[' && text[host.size - 1] == ']';
    return bracketed ? (struct text){text + 1, host.size - 2} : host;
}

bool address_resolve(const char *text, struct addresses *found, struct error *error)
{
    const char *colon = strrchr(text, ':');
    found->count = 0;
    if (address_is_path(text))
        return resolve_path(text, found, error);
    return resolve_host(address_host(text), colon ? colon + 1 : "", found, error);
}

bool address_is_local(const struct address *address)
{
    const struct sockaddr_in *four = (const struct sockaddr_in *)&address->socket;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)&address->socket)->sin6_addr;
    if (address->socket.ss_family == AF_INET)
        return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return address->socket.ss_family == AF_UNIX || IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}

struct address_name address_name(const struct address *address)
{
    struct address_name name = {"an unknown address"};
    const struct sockaddr_un *named = (const struct sockaddr_un *)&address->socket;
    char host[INET6_ADDRSTRLEN + IF_NAMESIZE], port[sizeof "65535"];
    if (address->socket.ss_family == AF_UNIX)
        snprintf(name.string, sizeof name.string, "%.*s", (int)sizeof named->sun_path,
                 named->sun_path);
    else if (getnameinfo((const struct sockaddr *)&address->socket, address->size, host,
                         sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        snprintf(name.string, sizeof name.string, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
                 port);
    return name;
}
