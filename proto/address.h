/* HOST:PORT, [IPv6]:PORT, or the path of a Unix socket. */
#pragma once

#include "proto/errors.h"
#include "proto/text.h"

#include <stddef.h>
#include <sys/socket.h>

struct address {
    struct sockaddr_storage socket;
    socklen_t size;
};

/* A host name can stand for several, as localhost does. */
struct addresses {
    struct address each[8];
    size_t count;
};

bool address_is_path(const char *text);

/* Without brackets; empty unless the text is HOST:PORT. */
struct text address_host(const char *text);

bool address_resolve(const char *text, struct addresses *found, struct error *error);

/* Loopback, or a Unix socket. */
bool address_is_local(const struct address *address);

struct address_name {
    char string[112];
};

/* In the form above, with a numeric host. */
struct address_name address_name(const struct address *address);
