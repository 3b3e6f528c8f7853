/* Who may do what. A token is known only by the SHA-256 of its secret. */
#pragma once

#include "proto/limits.h"
#include "proto/text.h"

#include <openssl/sha.h>

/* Each includes those before it. */
enum right { RIGHT_NONE, RIGHT_PREDICT, RIGHT_LEARN, RIGHT_ADMIN };

struct grant {
    enum right right;
    const char *prefix; /* of the models' names; "" for all */
};

struct token {
    struct token *next;
    char name[65], prefix[LIMIT_MODEL_NAME_BYTES + 1];
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct grant grant; /* its prefix points to the one above */
};

extern const struct grant grant_of_nothing;

const char *right_name(enum right right);

/* What a client has before it shows a token: everything if there are none, and else nothing. */
const struct grant *tokens_default_grant(const struct token *tokens);

/* The time taken says nothing of which token matched, or how nearly. False if memory ran out. */
bool tokens_find(const struct token *tokens, struct text secret, const struct token **found);

static inline bool grant_covers(const struct grant *grant, struct text model)
{
    size_t size = grant->prefix[0] ? strlen(grant->prefix) : 0;
    return size == 0 || (model.size >= size && memcmp(model.bytes, grant->prefix, size) == 0);
}
