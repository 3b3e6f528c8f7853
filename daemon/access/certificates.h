/* The daemon's certificate and key, and the authority that vouches for the other side. */
#pragma once

#include "proto/errors.h"

#include <limits.h>
#include <openssl/ssl.h>

/* Paths of PEM files; "" for none. */
struct certificates {
    char certificate[PATH_MAX], key[PATH_MAX], authority[PATH_MAX];
};

/* Leaves `*context` NULL if no file is named. Even after a failure, it is the caller's to free. */
bool certificates_load(const struct certificates *files, SSL_CTX **context, struct error *error);

/* The same, for connecting to that host. Without an authority, the system's are trusted. */
bool certificates_load_for_broker(const struct certificates *files, const char *host,
                                  SSL_CTX **context, struct error *error);

static inline bool certificates_are_demanded(const SSL_CTX *context)
{
    return context && SSL_CTX_get_verify_mode(context) & SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
}

/* Whether the context would take that connection's client, which another may have taken. A plain
 * connection is NULL, and so is the context without TLS. */
bool certificates_accept(const SSL_CTX *context, const SSL *connection);
