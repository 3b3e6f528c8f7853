#include "daemon/access/certificates.h"

#include "daemon/log.h"
#include "proto/tls_reason.h"

#include <openssl/err.h>
#include <string.h>

static bool unusable(const char *setting, const char *path, const char *content,
                     struct error *error)
{
    if (ERR_SYSTEM_ERROR(ERR_peek_error()))
        return FAIL(error, ERROR_BAD_OPTION, "%s %s: %s", setting, path, tls_reason());
    return FAIL(error, ERROR_BAD_OPTION, "%s %s: it must hold %s, as PEM (%s)", setting, path,
                content, tls_reason());
}

/* OpenSSL would otherwise ask on the terminal, and a service would hang. */
static int refuse_passphrase(char *passphrase, int size, int writing, void *asked)
{
    (void)passphrase, (void)size, (void)writing;
    if (asked)
        *(bool *)asked = true;
    return -1;
}

static bool load_key(SSL_CTX *context, const char *path, struct error *error)
{
    bool encrypted = false;
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);
    bool good = SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1 &&
                SSL_CTX_check_private_key(context) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    if (good || !encrypted)
        return good || unusable("tls_key", path, "the private key of tls_certificate", error);
    ERR_clear_error();
    return FAIL(error, ERROR_BAD_OPTION,
                "tls_key %s: it is encrypted; make a plain copy with `openssl pkey -in KEY -out "
                "COPY`",
                path);
}

static bool load_certificate(SSL_CTX *context, const char *path, struct error *error)
{
    if (SSL_CTX_use_certificate_chain_file(context, path) != 1)
        return unusable("tls_certificate", path, "a certificate and then its chain", error);
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
        log_line(LOG_WARNING, "tls_certificate %s has expired, and clients will refuse it", path);
    return true;
}

static bool load_client_ca(SSL_CTX *context, const char *path, struct error *error)
{
    if (SSL_CTX_load_verify_file(context, path) != 1)
        return unusable("tls_client_ca", path, "the certificates of authorities", error);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return true;
}

/* Sessions are not resumed, so each client is checked afresh and nothing is kept of it. */
static void configure(SSL_CTX *context)
{
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
}

bool certificates_load(const struct certificates *files, SSL_CTX **context, struct error *error)
{
    *context = NULL;
    if (!files->certificate[0] && !files->key[0] && !files->client_ca[0])
        return true;
    if (!files->certificate[0] || !files->key[0])
        return FAIL(error, ERROR_BAD_OPTION, "TLS needs both tls_certificate and tls_key");
    *context = SSL_CTX_new(TLS_server_method());
    if (!*context)
        return FAIL(error, ERROR_TLS, "cannot set up TLS: %s", tls_reason());
    configure(*context);
    return load_certificate(*context, files->certificate, error) &&
           load_key(*context, files->key, error) &&
           (!files->client_ca[0] || load_client_ca(*context, files->client_ca, error));
}

static bool is_vouched_for(X509_STORE *authorities, const SSL *connection)
{
    X509 *certificate = SSL_get0_peer_certificate(connection);
    X509_STORE_CTX *check = certificate ? X509_STORE_CTX_new() : NULL;
    bool good = check &&
                X509_STORE_CTX_init(check, authorities, certificate,
                                    SSL_get_peer_cert_chain(connection)) == 1 &&
                X509_STORE_CTX_set_default(check, "ssl_client") == 1 &&
                X509_verify_cert(check) == 1;
    X509_STORE_CTX_free(check);
    ERR_clear_error();
    return good;
}

bool certificates_accept(const SSL_CTX *context, const SSL *connection)
{
    if (!context || !connection)
        return !context;
    return !certificates_are_demanded(context) ||
           is_vouched_for(SSL_CTX_get_cert_store(context), connection);
}
