/* A model that the settings say should exist. */
#pragma once

#include "daemon/learn/recipe.h"
#include "daemon/learn/table.h"

/* They form a table by name, which keeps the order of the file. */
struct declaration {
    UT_hash_handle hh;
    unsigned line; /* of its heading */
    char name[LIMIT_MODEL_NAME_BYTES + 1];
    char seed[LIMIT_MODEL_NAME_BYTES + 1]; /* start_from, or "" */
    struct recipe recipe;                  /* unless it has a seed */
    struct buffer pairs; /* its lines, as `count` entries of the map that `create` takes */
    size_t count;
    struct buffer words; /* the same for learnctl, each after a space */
};

/* NULL if memory ran out. */
struct declaration *declarations_add(struct declaration **all, const char *name);
const struct declaration *declarations_find(const struct declaration *all, const char *name);
void declarations_free(struct declaration *all);

/* Appends a word as a shell must be given it. */
void shell_quote(struct buffer *out, const char *word);
