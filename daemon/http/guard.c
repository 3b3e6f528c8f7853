#include "daemon/http/guard.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <strings.h>

enum { MOST_BASIC_BYTES = 2048 };

static bool is(const char *header, const char *value)
{
    return header && strcasecmp(header, value) == 0;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *header, const char *prefix)
{
    size_t size = strlen(prefix);
    return header && strncasecmp(header, prefix, size) == 0 ? header + size : NULL;
}

bool guard_is_visit(const struct claims *claims)
{
    return is(claims->fetch_dest, "document");
}

/* The scheme may be either, since a proxy may have taken TLS off. */
static bool origin_is_host(const struct claims *claims)
{
    return claims->host && (is(after(claims->origin, "http://"), claims->host) ||
                            is(after(claims->origin, "https://"), claims->host));
}

/* A proxy may change Host. Then only the browser's word is left, and that is given also to a site
 * that has pointed its name at the proxy, so it needs tokens behind it. */
static bool is_own_site(const struct claims *claims, const struct token *tokens)
{
    bool vouched = is(claims->fetch_site, "same-origin");
    if (claims->fetch_site && !vouched && !is(claims->fetch_site, "none"))
        return false;
    return !claims->origin || origin_is_host(claims) ||
           (vouched && tokens && !is(claims->origin, "null"));
}

bool guard_check_site(const struct claims *claims, const struct token *tokens, struct error *error)
{
    return is_own_site(claims, tokens) ||
           FAIL(error, ERROR_FORBIDDEN, "the request comes from another site's page");
}

/* Whether no one's DNS can have a say in where it leads. */
static bool is_fixed_host(const char *host)
{
    char name[INET6_ADDRSTRLEN + 1];
    struct in6_addr address;
    bool bracketed = host[0] == '[';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"),
             host + bracketed);
    return is(name, "localhost") || inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1;
}

static bool check_host(const char *host, struct error *error)
{
    return !host || is_fixed_host(host) ||
           FAIL(error, ERROR_FORBIDDEN,
                "without tokens, this daemon answers only as localhost or by its address; to reach "
                "it by another name, give it tokens");
}

/* It is base64 of a user's name, which means nothing here, a colon, and the password. */
static const struct token *find_by_password(const char *encoded, const struct token *tokens)
{
    unsigned char decoded[MOST_BASIC_BYTES / 4 * 3 + 1] = {0};
    size_t size = strlen(encoded);
    if (size > MOST_BASIC_BYTES ||
        EVP_DecodeBlock(decoded, (const unsigned char *)encoded, (int)size) < 0)
        return NULL;
    const char *colon = strchr((const char *)decoded, ':');
    return colon ? tokens_find(tokens, text_of(colon + 1)) : NULL;
}

/* Token and Basic are what InfluxDB's clients send. */
static bool find_token(const char *authorization, const struct token *tokens,
                       const struct token **token, struct error *error)
{
    bool is_basic = after(authorization, "Basic ");
    if (!is_basic && !after(authorization, "Bearer ") && !after(authorization, "Token "))
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "this daemon needs a token; send the header Authorization: Bearer SECRET");
    const char *secret = strchr(authorization, ' ');
    secret += strspn(secret, " ");
    *token = is_basic ? find_by_password(secret, tokens) : tokens_find(tokens, text_of(secret));
    return *token || FAIL(error, ERROR_UNAUTHENTICATED, "the token is not one of this daemon's");
}

const struct grant *guard_grant(const struct claims *claims, const struct token *tokens,
                                struct error *error)
{
    const struct token *token;
    if (!tokens)
        return check_host(claims->host, error) ? tokens_default_grant(tokens) : NULL;
    return find_token(claims->authorization, tokens, &token, error) ? &token->grant : NULL;
}
