#include "daemon/net/tls.h"

#include "daemon/access/certificates.h"
#include "proto/tls_reason.h"

#include <openssl/err.h>

enum { RECORD_OVERHEAD = 128, SHORTEST_READ = 512 };

static void *on_malloc(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return heap_new(size);
}

static void on_free(void *block, const char *file, int line)
{
    (void)file, (void)line;
    heap_free(block);
}

static void *on_realloc(void *block, size_t size, const char *file, int line)
{
    if (size > 0)
        return heap_resize(block, size);
    on_free(block, file, line);
    return NULL;
}

void tls_use_heap(void)
{
    CRYPTO_set_mem_functions(on_malloc, on_realloc, on_free);
}

static int on_read(BIO *bio, char *bytes, size_t room, size_t *size)
{
    struct text *arrived = &((struct tls *)BIO_get_data(bio))->arrived;
    BIO_clear_retry_flags(bio);
    *size = arrived->size < room ? arrived->size : room;
    if (*size == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(bytes, arrived->bytes, *size);
    *arrived = (struct text){arrived->bytes + *size, arrived->size - *size};
    return 1;
}

static int on_write(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    struct buffer *sealed = &((struct tls *)BIO_get_data(bio))->sealed;
    BIO_clear_retry_flags(bio);
    buffer_append(sealed, bytes, size);
    *written = size;
    return !sealed->failed;
}

static long on_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* OpenSSL's memory BIO would copy each byte once more, and never gives back what it grew to. */
static BIO *new_bio(void)
{
    static BIO_METHOD *method;
    if (!method && (method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "learnd"))) {
        BIO_meth_set_read_ex(method, on_read);
        BIO_meth_set_write_ex(method, on_write);
        BIO_meth_set_ctrl(method, on_control);
    }
    return method ? BIO_new(method) : NULL;
}

bool tls_start(struct tls *tls, SSL_CTX *context)
{
    tls->ssl = SSL_new(context);
    BIO *bio = tls->ssl ? new_bio() : NULL;
    if (!bio)
        return false;
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    SSL_set_accept_state(tls->ssl);
    return true;
}

void tls_free(struct tls *tls)
{
    SSL_free(tls->ssl);
    buffer_free(&tls->sealed);
    *tls = (struct tls){0};
}

bool tls_is_greeting(struct text first)
{
    return first.size > 0 && first.bytes[0] == SSL3_RT_HANDSHAKE &&
           (first.size == 1 || first.bytes[1] == SSL3_VERSION_MAJOR);
}

static enum tls_reading why_stopped(struct tls *tls, struct error *error)
{
    int cause = SSL_get_error(tls->ssl, 0);
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_ZERO_RETURN) {
        if (SSL_is_init_finished(tls->ssl))
            tls->stage = TLS_OPEN;
        return cause == SSL_ERROR_WANT_READ ? TLS_MORE : TLS_ENDED;
    }
    long verdict = SSL_get_verify_result(tls->ssl);
    error_set(error, ERROR_TLS, "%s", tls_reason());
    if (verdict != X509_V_OK)
        error_set(error, ERROR_TLS, "the client's certificate is refused: %s",
                  X509_verify_cert_error_string(verdict));
    tls->stage = TLS_OVER;
    return TLS_FAILED;
}

enum tls_reading tls_receive(struct tls *tls, struct text arrived, struct buffer *plain,
                             struct error *error)
{
    if (tls->stage == TLS_OVER || arrived.size == 0)
        return TLS_MORE;
    if (tls->stage == TLS_UNHEARD && !tls_is_greeting(arrived))
        return TLS_ABSENT;
    if (tls->stage == TLS_UNHEARD)
        tls->stage = TLS_SHAKING;
    ERR_clear_error();
    tls->arrived = arrived;
    for (size_t size; buffer_reserve(plain, tls->arrived.size + SHORTEST_READ); plain->size += size)
        if (!SSL_read_ex(tls->ssl, plain->bytes + plain->size, plain->capacity - plain->size,
                         &size))
            return why_stopped(tls, error);
    error_set_memory(error);
    tls->stage = TLS_OVER;
    return TLS_FAILED;
}

void tls_seal(struct tls *tls, struct buffer *plain)
{
    size_t size = plain->size, records = size / SSL3_RT_MAX_PLAIN_LENGTH + 1;
    if (tls->stage == TLS_OPEN && size > 0 &&
        (!buffer_reserve(&tls->sealed, size + records * RECORD_OVERHEAD) ||
         !SSL_write_ex(tls->ssl, plain->bytes, size, &size))) {
        tls->sealed.failed = true;
        tls->stage = TLS_OVER;
    }
    buffer_free(plain);
}

void tls_end(struct tls *tls)
{
    if (tls->stage == TLS_OPEN)
        SSL_shutdown(tls->ssl);
    tls->stage = TLS_OVER;
}
