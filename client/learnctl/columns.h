/* What each column of a source is for. */
#pragma once

#include "client/learnctl/source.h"

struct column {
    struct text name;
    enum role { ROLE_FEATURE, ROLE_TARGET, ROLE_IGNORED } role;
    uint64_t numbers, texts; /* cells so far */
    uint64_t first_text_line;
    struct quoted first_text;
};

/* Fills in a column for each name in the header, and checks that the names make sense. */
bool columns_assign(struct column *columns, const struct source *source,
                    const struct invocation *given, struct error *error);
