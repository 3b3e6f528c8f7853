#include "client/lib/tls.h"

#include "proto/address.h"
#include "proto/tls_reason.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

struct tls {
    SSL_CTX *context;
    SSL *session;
    char host[NI_MAXHOST];
    bool host_is_name; /* and not an IP address */
};

static bool cannot_start(struct error *error)
{
    return FAIL(error, ERROR_TLS, "TLS cannot start: %s", tls_reason());
}

static bool cannot_use(const char *role, const char *path, struct error *error)
{
    return FAIL(error, ERROR_TLS, "cannot use %s as %s: %s", QUOTE(text_of(path)), role,
                tls_reason());
}

static bool read_host(struct tls *tls, const char *address, struct error *error)
{
    struct text host = address_host(address);
    snprintf(tls->host, sizeof tls->host, "%.*s", (int)host.size, host.bytes);
    return host.size > 0 ||
           FAIL(error, ERROR_TLS, "TLS needs a host to verify, and %s is not HOST:PORT",
                QUOTE(text_of(address)));
}

static bool demand_proof(struct tls *tls, struct error *error)
{
    SSL_CTX *context = tls->context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return cannot_start(error);
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(context);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    tls->host_is_name = !X509_VERIFY_PARAM_set1_ip_asc(checks, tls->host);
    return !tls->host_is_name || X509_VERIFY_PARAM_set1_host(checks, tls->host, 0) ||
           cannot_start(error);
}

static bool load_authorities(SSL_CTX *context, const char *path, struct error *error)
{
    if (!path)
        return SSL_CTX_set_default_verify_paths(context) || cannot_start(error);
    return SSL_CTX_load_verify_file(context, path) || cannot_use("the CA file", path, error);
}

static bool load_identity(SSL_CTX *context, const char *certificate, const char *key,
                          struct error *error)
{
    if (!certificate)
        return !key || FAIL(error, ERROR_TLS, "the client's key was given without its certificate");
    key = key ? key : certificate;
    /* With no passphrase at all, OpenSSL would ask for one on the caller's terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (!SSL_CTX_use_certificate_chain_file(context, certificate))
        return cannot_use("the client's certificate, in PEM", certificate, error);
    return (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) &&
            SSL_CTX_check_private_key(context)) ||
           cannot_use("the certificate's key, in PEM with no passphrase", key, error);
}

struct tls *tls_new(const struct learnd_options *options, const char *address, struct error *error)
{
    struct tls *tls = calloc(1, sizeof *tls);
    ERR_clear_error();
    if (!tls)
        error_set_memory(error);
    else if (read_host(tls, address, error) && demand_proof(tls, error) &&
             load_authorities(tls->context, options->tls_ca, error) &&
             load_identity(tls->context, options->tls_certificate, options->tls_key, error))
        return tls;
    tls_free(tls);
    return NULL;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->session);
    SSL_CTX_free(tls->context);
    free(tls);
}

static const char *advice_for(int reason)
{
    switch (reason) {
    case SSL_R_WRONG_VERSION_NUMBER:
        return "; does learnd use TLS at that address?";
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        return "; learnd wants a client certificate";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        return "; learnd does not accept the client's certificate";
    default:
        return "";
    }
}

static bool fail(const struct tls *tls, struct error *error)
{
    long verdict = SSL_get_verify_result(tls->session);
    const char *advice = advice_for(ERR_GET_REASON(ERR_peek_error())), *reason = tls_reason();
    if (verdict == X509_V_OK)
        return FAIL(error, ERROR_TLS, "TLS failed: %s%s", reason, advice);
    return FAIL(error, ERROR_TLS, "learnd's certificate cannot be trusted for %s: %s",
                QUOTE(text_of(tls->host)), X509_verify_cert_error_string(verdict));
}

/* Whether a step that gave `result` stopped only for want of more bytes. */
static bool awaits_input(const struct tls *tls, int result, struct error *error)
{
    int state = SSL_get_error(tls->session, result);
    if (state == SSL_ERROR_ZERO_RETURN)
        return FAIL(error, ERROR_CONNECTION, "learnd closed the connection");
    return state == SSL_ERROR_WANT_READ || fail(tls, error);
}

bool tls_begin(struct tls *tls, struct error *error)
{
    ERR_clear_error();
    SSL_free(tls->session);
    SSL *session = tls->session = SSL_new(tls->context);
    if (!session)
        return cannot_start(error);
    SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(session) || !SSL_get_wbio(session) ||
        (tls->host_is_name && !SSL_set_tlsext_host_name(session, tls->host)))
        return cannot_start(error);
    return awaits_input(tls, SSL_connect(session), error);
}

bool tls_is_ready(const struct tls *tls)
{
    return SSL_is_init_finished(tls->session);
}

bool tls_decrypt(struct tls *tls, struct text received, struct buffer *plain, struct error *error)
{
    size_t size;
    ERR_clear_error();
    if (!BIO_write_ex(SSL_get_rbio(tls->session), received.bytes, received.size, &size))
        return fail(tls, error);
    while (buffer_reserve(plain, TLS_RECORD_BYTES)) {
        if (!SSL_read_ex(tls->session, plain->bytes + plain->size, TLS_RECORD_BYTES, &size))
            return awaits_input(tls, 0, error);
        plain->size += size;
    }
    return FAIL(error, ERROR_TLS, "there is not enough memory for learnd's replies");
}

bool tls_encrypt(struct tls *tls, struct text plain, struct error *error)
{
    size_t size;
    ERR_clear_error();
    return SSL_write_ex(tls->session, plain.bytes, plain.size, &size) || fail(tls, error);
}

size_t tls_take_output(struct tls *tls, char *bytes, size_t size)
{
    return BIO_read_ex(SSL_get_wbio(tls->session), bytes, size, &size) ? size : 0;
}
