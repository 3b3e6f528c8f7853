#include "daemon/access/certificates.h"

#include "daemon/log.h"
#include "proto/tls_reason.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

/* The settings that name the files, for messages. */
struct setting_names {
    const char *certificate, *key, *authority;
};

static const struct setting_names as_server = {"tls_certificate", "tls_key", "tls_client_ca"};
static const struct setting_names as_client = {"mqtt_certificate", "mqtt_key", "mqtt_ca"};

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

static bool load_key(SSL_CTX *context, const struct setting_names *names, const char *path,
                     struct error *error)
{
    bool encrypted = false;
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);
    bool good = SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1 &&
                SSL_CTX_check_private_key(context) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    char content[64];
    snprintf(content, sizeof content, "the private key of %s", names->certificate);
    if (good || !encrypted)
        return good || unusable(names->key, path, content, error);
    ERR_clear_error();
    return FAIL(error, ERROR_BAD_OPTION,
                "%s %s: it is encrypted; make a plain copy with `openssl pkey -in KEY -out "
                "COPY`",
                names->key, path);
}

static bool load_certificate(SSL_CTX *context, const char *setting, const char *path,
                             struct error *error)
{
    if (SSL_CTX_use_certificate_chain_file(context, path) != 1)
        return unusable(setting, path, "a certificate and then its chain", error);
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
        log_line(LOG_WARNING, "%s %s has expired, and will be refused", setting, path);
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

static bool load(const struct certificates *files, const struct setting_names *names,
                 SSL_CTX *context, struct error *error)
{
    if (!context)
        return FAIL(error, ERROR_TLS, "cannot set up TLS: %s", tls_reason());
    configure(context);
    if (files->certificate[0] &&
        !(load_certificate(context, names->certificate, files->certificate, error) &&
          load_key(context, names, files->key, error)))
        return false;
    return !files->authority[0] || SSL_CTX_load_verify_file(context, files->authority) == 1 ||
           unusable(names->authority, files->authority, "the certificates of authorities", error);
}

static bool needs_both(const struct setting_names *names, struct error *error)
{
    return FAIL(error, ERROR_BAD_OPTION, "TLS needs both %s and %s", names->certificate,
                names->key);
}

bool certificates_load(const struct certificates *files, SSL_CTX **context, struct error *error)
{
    *context = NULL;
    if (!files->certificate[0] && !files->key[0] && !files->authority[0])
        return true;
    if (!files->certificate[0] || !files->key[0])
        return needs_both(&as_server, error);
    *context = SSL_CTX_new(TLS_server_method());
    if (*context && files->authority[0])
        SSL_CTX_set_verify(*context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return load(files, &as_server, *context, error);
}

static bool demand_name(SSL_CTX *context, const char *host)
{
    X509_VERIFY_PARAM *check = SSL_CTX_get0_param(context);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(check, host) == 1 ||
           X509_VERIFY_PARAM_set1_host(check, host, 0) == 1;
}

bool certificates_load_for_broker(const struct certificates *files, const char *host,
                                  SSL_CTX **context, struct error *error)
{
    *context = NULL;
    if (!files->certificate[0] != !files->key[0])
        return needs_both(&as_client, error);
    *context = SSL_CTX_new(TLS_client_method());
    if (!load(files, &as_client, *context, error))
        return false;
    return (demand_name(*context, host) &&
            (files->authority[0] || SSL_CTX_set_default_verify_paths(*context) == 1)) ||
           FAIL(error, ERROR_TLS, "cannot set up TLS: %s", tls_reason());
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
