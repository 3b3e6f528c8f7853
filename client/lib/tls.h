/* TLS over bytes that the channel carries. OpenSSL never sees the socket, so it can neither block
 * nor raise SIGPIPE. */
#pragma once

#include "client/learnd.h"
#include "proto/buffer.h"
#include "proto/errors.h"

enum { TLS_RECORD_BYTES = 16 << 10 };

/* Reads the files that `options` names, to trust only the host in `address`. NULL on failure. */
struct tls *tls_new(const struct learnd_options *options, const char *address, struct error *error);
void tls_free(struct tls *tls);

/* Starts a handshake, in place of any earlier session. tls_decrypt carries it on. */
bool tls_begin(struct tls *tls, struct error *error);

/* Whether the handshake is over, and the daemon has proved who it is. */
bool tls_is_ready(const struct tls *tls);

/* Appends what `received` holds to `plain`, in whose spare room it may lie. The daemon's goodbye
 * fails with ERROR_CONNECTION, and any fault with ERROR_TLS. */
bool tls_decrypt(struct tls *tls, struct text received, struct buffer *plain, struct error *error);
bool tls_encrypt(struct tls *tls, struct text plain, struct error *error);

/* Takes up to `size` of the bytes that wait to be sent, and gives their count. */
size_t tls_take_output(struct tls *tls, char *bytes, size_t size);
