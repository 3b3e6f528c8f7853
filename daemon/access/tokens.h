/* Who may do what. A token is known only by the SHA-256 of its secret. */
#pragma once

#include "proto/limits.h"
#include "proto/text.h"

#include <openssl/sha.h>

/* Each includes those before it. */
enum right { RIGHT_NONE, RIGHT_PREDICT, RIGHT_LEARN, RIGHT_ADMIN };

/* A reload may change it under a call, which may be reading the prefix on another thread. */
struct grant {
    enum right right;
    const char *_Atomic prefix; /* of the models' names; "" for all */
};

struct token {
    struct token *next;
    char name[65], prefix[LIMIT_MODEL_NAME_BYTES + 1];
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct grant grant; /* its prefix points to the one above, until it is retired */
};

extern const struct grant grant_of_nothing;

const char *right_name(enum right right);

/* What a client has before it shows a token: everything if there are none, and else nothing. */
const struct grant *tokens_default_grant(const struct token *tokens);

void token_digest(struct text secret, unsigned char digest[SHA256_DIGEST_LENGTH]);

/* The time taken says nothing of which token matched, or how nearly. */
const struct token *tokens_find(const struct token *tokens, struct text secret);

/* Puts `*fresh` in the place of `old`. Clients hold pointers to grants, so no old token is freed:
 * it stands in for its fresh twin, or joins `*retired`, where it grants what its secret now earns.
 */
void tokens_succeed(struct token **fresh, struct token *old, struct token **retired);

/* Whether it came of a token since revoked, or of there being none. */
bool tokens_have_lapsed(const struct token *tokens, const struct grant *grant);

static inline bool grant_covers(const struct grant *grant, struct text model)
{
    const char *prefix = grant->prefix;
    size_t size = prefix[0] ? strlen(prefix) : 0;
    return size == 0 || (model.size >= size && memcmp(model.bytes, prefix, size) == 0);
}
