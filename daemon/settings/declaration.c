#include "daemon/settings/declaration.h"

#include <stdio.h>

struct declaration *declarations_add(struct declaration **all, const char *name)
{
    struct declaration *declaration = heap_zeroed(sizeof *declaration);
    if (!declaration)
        return NULL;
    snprintf(declaration->name, sizeof declaration->name, "%s", name);
    HASH_ADD_STR(*all, name, declaration);
    if (declaration->hh.tbl)
        return declaration;
    heap_free(declaration);
    return NULL;
}

const struct declaration *declarations_find(const struct declaration *all, const char *name)
{
    const struct declaration *found;
    HASH_FIND_STR(all, name, found);
    return found;
}

static void declaration_free(struct declaration *declaration)
{
    buffer_free(&declaration->pairs);
    buffer_free(&declaration->words);
    heap_free(declaration);
}

void declarations_free(struct declaration *all)
{
    TABLE_FREE(all, declaration_free);
}

void shell_quote(struct buffer *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+.,:/@";
    size_t quotes = word[strspn(word, plain)] != '\0';
    buffer_append(out, "'", quotes);
    for (; *word; word++) {
        struct text piece = *word == '\'' ? text_of("'\\''") : (struct text){word, 1};
        buffer_append(out, piece.bytes, piece.size);
    }
    buffer_append(out, "'", quotes);
}
