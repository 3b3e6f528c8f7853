#include "daemon/access/tokens.h"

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

bool tokens_find(const struct token *tokens, struct text secret, const struct token **found)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    *found = NULL;
    if (!SHA256((const unsigned char *)secret.bytes, secret.size, digest))
        return false;
    for (const struct token *token = tokens; token; token = token->next)
        *found = CRYPTO_memcmp(token->digest, digest, sizeof digest) == 0 ? token : *found;
    return true;
}
