/* Builds a token from a [token NAME] section. No error quotes any of it: a secret may have been
 * pasted anywhere. */
#pragma once

#include "daemon/access/tokens.h"
#include "proto/errors.h"

struct token_section {
    struct token **all; /* the list that it joins, even if it turns out bad; the rest starts as 0 */
    struct token *token; /* NULL outside a section */
    unsigned line;       /* of the heading */
    unsigned given;      /* a bit for each key */
};

bool token_section_begin(struct token_section *section, const char *name, unsigned line,
                         struct error *error);
bool token_section_set(struct token_section *section, const char *key, const char *value,
                       struct error *error);

/* Does nothing outside a section. After a failure, `*line` is the heading's. */
bool token_section_end(struct token_section *section, unsigned *line, struct error *error);

void tokens_free(struct token *tokens);
