#define OPENSSL_SUPPRESS_DEPRECATED /* see token_digest */

#include "daemon/access/tokens.h"

#include "proto/heap.h"

#include <openssl/crypto.h>

const struct grant grant_of_nothing = {RIGHT_NONE, ""};

const char *right_name(enum right right)
{
    static const char *const names[] = {"none", "predict", "learn", "admin"};
    return names[right];
}

const struct grant *tokens_default_grant(const struct token *tokens)
{
    static const struct grant everything = {RIGHT_ADMIN, ""};
    return tokens ? &grant_of_nothing : &everything;
}

/* These older calls take no memory. The newer ones start all of OpenSSL, which crashes if it finds
 * too little. */
void token_digest(struct text secret, unsigned char digest[SHA256_DIGEST_LENGTH])
{
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, secret.bytes, secret.size);
    SHA256_Final(digest, &context);
}

const struct token *tokens_find(const struct token *tokens, struct text secret)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    const struct token *found = NULL;
    token_digest(secret, digest);
    for (const struct token *token = tokens; token; token = token->next)
        found = CRYPTO_memcmp(token->digest, digest, sizeof digest) == 0 ? token : found;
    return found;
}

/* The link to the token with the same secret, or the one that ends the list. */
static struct token **find_heir(struct token **tokens, const struct token *old)
{
    while (*tokens && memcmp((*tokens)->digest, old->digest, sizeof old->digest) != 0)
        tokens = &(*tokens)->next;
    return tokens;
}

static void stand_in(struct token *old, struct token **link)
{
    struct token *twin = *link;
    memcpy(old->name, twin->name, sizeof old->name);
    old->grant.right = twin->grant.right;
    old->next = twin->next;
    *link = old;
    heap_free(twin);
}

/* A revoked token keeps its prefix, which a call under way must not find any wider. */
static void regrant(struct token *retired, struct token *tokens)
{
    const struct token *heir = *find_heir(&tokens, retired);
    const struct grant *grant = heir ? &heir->grant : tokens_default_grant(tokens);
    retired->grant.right = grant->right;
    if (grant->right != RIGHT_NONE)
        retired->grant.prefix = grant->prefix;
}

void tokens_succeed(struct token **fresh, struct token *old, struct token **retired)
{
    for (struct token *next; old; old = next) {
        struct token **link = find_heir(fresh, old);
        next = old->next;
        if (*link && strcmp((*link)->prefix, old->prefix) == 0) {
            stand_in(old, link);
        } else {
            old->next = *retired;
            *retired = old;
        }
    }
    for (struct token *each = *retired; each; each = each->next)
        regrant(each, *fresh);
}

bool tokens_have_lapsed(const struct token *tokens, const struct grant *grant)
{
    return grant->right == RIGHT_NONE ? grant != &grant_of_nothing
                                      : tokens && grant == tokens_default_grant(NULL);
}
