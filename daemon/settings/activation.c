#include "daemon/settings/activation.h"

#include "daemon/settings/settings.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

static bool read_address(int descriptor, struct address *address)
{
    *address = (struct address){.size = sizeof address->socket};
    return (sd_is_socket_inet(descriptor, AF_UNSPEC, SOCK_STREAM, 1, 0) > 0 ||
            sd_is_socket(descriptor, AF_UNIX, SOCK_STREAM, 1) > 0) &&
           getsockname(descriptor, (struct sockaddr *)&address->socket, &address->size) == 0;
}

static enum protocol protocol_named(const char *name)
{
    for (enum protocol protocol = 0; protocol < PROTOCOLS; protocol++)
        if (strcmp(name, protocol_name(protocol)) == 0)
            return protocol;
    return PROTOCOL_RPC;
}

static bool take(struct passed_sockets *passed, int descriptor, const char *name,
                 struct error *error)
{
    struct address address;
    if (!read_address(descriptor, &address))
        return MISTAKE(error, "it must be a TCP or Unix ListenStream=, with Accept=no");
    struct endpoints *endpoints = &passed->of[protocol_named(name)];
    struct endpoint *endpoint = endpoints_add(endpoints, address_name(&address).string, error);
    if (!endpoint)
        return false;
    endpoint->addresses = (struct addresses){{address}, 1};
    endpoint->descriptor = descriptor;
    return true;
}

bool passed_sockets_find(struct passed_sockets *passed, struct error *error)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    bool good = count >= 0 || FAIL(error, ERROR_BAD_ADDRESS, "cannot take systemd's sockets: %s",
                                   strerror(-count));
    for (int i = 0; i < count; i++) {
        if (good && !(good = take(passed, SD_LISTEN_FDS_START + i, names[i], error)))
            error_prefix(error, "systemd's socket %s", QUOTE(text_of(names[i])));
        free(names[i]);
    }
    free(names);
    return good;
}

static bool is_same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool is_wildcard(const char *name)
{
    return text_is(address_host(name), "0.0.0.0") || text_is(address_host(name), "::");
}

static bool overlaps(const char *a, const char *b)
{
    if (address_is_path(a) || address_is_path(b))
        return is_same(a, b);
    return is_same(a, b) ||
           (is_same(strrchr(a, ':'), strrchr(b, ':')) && (is_wildcard(a) || is_wildcard(b)));
}

static const char *find(const struct endpoints *passed, const struct address *address,
                        bool (*matches)(const char *a, const char *b))
{
    for (size_t i = 0; i < passed->count; i++)
        if (matches(passed->each[i].name, address_name(address).string))
            return passed->each[i].name;
    return NULL;
}

static const char *find_rival(const struct passed_sockets *passed, const struct address *address)
{
    const char *rival = NULL;
    for (enum protocol protocol = 0; protocol < PROTOCOLS && !rival; protocol++)
        rival = find(&passed->of[protocol], address, overlaps);
    return rival;
}

/* Leaves it the addresses that are still to be opened. */
static bool prune(struct endpoint *endpoint, const struct endpoints *own,
                  const struct passed_sockets *passed, struct error *error)
{
    struct addresses left = {0};
    for (size_t i = 0; i < endpoint->addresses.count; i++) {
        const struct address *address = &endpoint->addresses.each[i];
        if (find(own, address, is_same))
            continue;
        const char *rival = find_rival(passed, address);
        if (rival)
            return MISTAKE(error,
                           "cannot listen on %s, since systemd holds %s; leave it out here, and "
                           "set it with `systemctl edit learnd.socket`",
                           endpoint->name, rival);
        left.each[left.count++] = *address;
    }
    endpoint->addresses = left;
    return true;
}

static bool join(struct endpoints *endpoints, const struct endpoints *own,
                 const struct passed_sockets *passed, struct error *error)
{
    struct endpoints joined = *own;
    for (size_t i = 0; i < endpoints->count; i++) {
        struct endpoint *endpoint = &endpoints->each[i];
        if (!prune(endpoint, own, passed, error))
            return false;
        if (endpoint->addresses.count == 0)
            continue;
        struct endpoint *added = endpoints_add(&joined, endpoint->name, error);
        if (!added)
            return false;
        *added = *endpoint;
    }
    *endpoints = joined;
    return true;
}

bool passed_sockets_join(const struct passed_sockets *passed, struct endpoints all[PROTOCOLS],
                         struct error *error)
{
    for (enum protocol protocol = 0; protocol < PROTOCOLS; protocol++)
        if (!join(&all[protocol], &passed->of[protocol], passed, error))
            return false;
    return true;
}
