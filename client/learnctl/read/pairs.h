/* NAME=VALUE operands: a model's options, or one row. */
#pragma once

#include "client/learnctl/read/source.h"

struct pair {
    struct text name, value;
};

bool pairs_check(struct words words, struct error *error);

/* These take words that passed the check. */
struct pair pair_split(const char *word);
struct source *pairs_source_open(struct words words);
