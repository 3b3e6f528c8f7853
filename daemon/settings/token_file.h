/* A file that holds only [token NAME] sections. */
#pragma once

#include "daemon/settings/token_section.h"

/* Adds its tokens to the list, reading them from `source`. A file that has none is a mistake. */
bool token_file_read(const char *path, const char *source, struct token **tokens,
                     struct error *error);

struct token_order {
    const char *path, *name, *rights;
    const char *prefix; /* or NULL */
};

/* Makes a secret, and prints it once its section is on disk. */
bool token_file_add(const struct token_order *order, struct error *error);
