#include "daemon/settings/token_section.h"

#include "daemon/log.h"
#include "daemon/settings/settings.h"
#include "daemon/settings/spelling.h"
#include "proto/heap.h"

#include <openssl/err.h>

static bool set_digest(struct token *token, const char *value, struct error *error)
{
    size_t size = 0;
    if (strstr(value, SECRET_MARK))
        return MISTAKE(error, "this is the secret itself; sha256 must be its SHA-256 digest");
    if (!OPENSSL_hexstr2buf_ex(token->digest, sizeof token->digest, &size, value, '\0') ||
        size != sizeof token->digest) {
        ERR_clear_error();
        return MISTAKE(error, "sha256 must be the secret's digest, as 64 hexadecimal digits");
    }
    if (tokens_find(token, text_of("")) == token) /* as comes of hashing an unset variable */
        return MISTAKE(error, "sha256 is the digest of an empty secret");
    for (const struct token *other = token->next; other; other = other->next)
        if (memcmp(other->digest, token->digest, size) == 0)
            return MISTAKE(error, "another token has the same secret");
    return true;
}

static bool set_rights(struct token *token, const char *value, struct error *error)
{
    struct spelling spelling = {.typed = text_of(value)};
    for (enum right right = RIGHT_PREDICT; right <= RIGHT_ADMIN; right++) {
        spelling_offer(&spelling, right_name(right));
        if (strcmp(value, right_name(right)) == 0) {
            token->grant.right = right;
            return true;
        }
    }
    if (spelling.likely)
        return MISTAKE(error, "there are no such rights; did you mean %s?", spelling.likely);
    return MISTAKE(error, "rights must be one of predict, learn and admin; each includes those "
                          "before it");
}

static bool set_prefix(struct token *token, const char *value, struct error *error)
{
    struct text prefix = text_of(value);
    if (prefix.size == 0)
        return MISTAKE(error, "prefix is empty; for all models, leave it out");
    if (prefix.size >= sizeof token->prefix || !text_is_printable(prefix) ||
        strstr(value, SECRET_MARK))
        return MISTAKE(error, "prefix must be the start of a model's name");
    if (value[prefix.size - 1] == '*')
        return MISTAKE(error, "prefix is not a pattern; leave out the *");
    memcpy(token->prefix, value, prefix.size + 1);
    return true;
}

static const struct {
    const char *name;
    bool (*set)(struct token *token, const char *value, struct error *error);
    bool required;
} keys[] = {
    {"sha256", set_digest, true},
    {"rights", set_rights, true},
    {"prefix", set_prefix, false},
};

static bool check_name(const struct token *tokens, const char *name, struct error *error)
{
    struct text text = text_of(name);
    if (text.size == 0 || text.size >= sizeof tokens->name || !text_is_printable(text) ||
        strpbrk(name, "[]\"'") || name[0] == ' ' || name[text.size - 1] == ' ' ||
        strstr(name, SECRET_MARK))
        return MISTAKE(error, "a token needs a name of up to %zu bytes, with no bracket or quote",
                       sizeof tokens->name - 1);
    for (; tokens; tokens = tokens->next)
        if (strcmp(tokens->name, name) == 0)
            return MISTAKE(error, "there is already a token of that name");
    return true;
}

bool token_section_begin(struct token_section *section, const char *name, unsigned line,
                         struct error *error)
{
    if (!check_name(*section->all, name, error))
        return false;
    struct token *token = heap_new(sizeof *token);
    if (!token)
        return FAIL_MEMORY(error);
    *token = (struct token){.next = *section->all, .grant.prefix = token->prefix};
    memcpy(token->name, name, strlen(name) + 1);
    *section->all = token;
    *section = (struct token_section){.all = section->all, .token = token, .line = line};
    return true;
}

bool token_section_set(struct token_section *section, const char *key, const char *value,
                       struct error *error)
{
    struct spelling spelling = {.typed = text_of(key)};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        spelling_offer(&spelling, keys[i].name);
        if (strcmp(key, keys[i].name) != 0)
            continue;
        if (section->given & 1U << i)
            return MISTAKE(error, "this token already has %s", keys[i].name);
        section->given |= 1U << i;
        return keys[i].set(section->token, value, error);
    }
    if (spelling.likely)
        return MISTAKE(error, "a token has no such key; did you mean %s?", spelling.likely);
    return MISTAKE(error, "a token has only sha256, rights and prefix");
}

bool token_section_end(struct token_section *section, unsigned *line, struct error *error)
{
    for (size_t i = 0; section->token && i < COUNT_OF(keys); i++) {
        if (keys[i].required && !(section->given & 1U << i)) {
            *line = section->line;
            return MISTAKE(error, "this token lacks %s", keys[i].name);
        }
    }
    section->token = NULL;
    return true;
}

void tokens_free(struct token *tokens)
{
    for (struct token *next; tokens; tokens = next) {
        next = tokens->next;
        heap_free(tokens);
    }
}
