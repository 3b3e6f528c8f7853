/* TLS for one connection, as a filter from bytes to bytes. It touches no socket.
 *
 * All that arrives is decrypted at once, so nothing waits in here but a part of one record, and
 * holding back the socket holds back the client. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <openssl/types.h>

struct tls {
    SSL *ssl;             /* NULL on a plain connection */
    struct text arrived;  /* during tls_receive */
    struct buffer sealed; /* to be sent: records, and the handshake and alerts too */
    enum { TLS_UNHEARD, TLS_SHAKING, TLS_OPEN, TLS_OVER } stage;
};

enum tls_reading {
    TLS_MORE,
    TLS_ENDED,  /* the client said close_notify, and may still be answered */
    TLS_FAILED, /* see the error; only `sealed` can still be sent */
    TLS_ABSENT, /* the client does not speak TLS */
};

/* Has heap_used count OpenSSL's memory. It must come before any other use of OpenSSL. */
void tls_use_heap(void);

/* `tls` starts as zero, and must not move. */
bool tls_start(struct tls *tls, SSL_CTX *context);
void tls_free(struct tls *tls);

/* Whether a client's first bytes are those of a handshake. */
bool tls_is_greeting(struct text first);

enum tls_reading tls_receive(struct tls *tls, struct text arrived, struct buffer *plain,
                             struct error *error);

/* Empties `plain` into `sealed`. Unless the stage is TLS_OPEN, it is thrown away. */
void tls_seal(struct tls *tls, struct buffer *plain);

/* Says close_notify, once. */
void tls_end(struct tls *tls);
