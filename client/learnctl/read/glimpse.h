/* What the first rows of a table look like, if they are split at some separator. */
#pragma once

#include "client/learnctl/read/csv.h"

enum { GLIMPSE_ROWS = 50 };

struct shape {
    uint64_t line;
    size_t width;                      /* 0 if the row cannot be split */
    size_t filled, figures, fractions; /* cells; a figure is a number or a date */
    double counts_from; /* NaN unless its figures are two or more integers that count up */
    uint64_t serial;    /* its first cell, if that is a count */
    bool starts_with_word, starts_with_quote, is_comment, ends_empty;
    bool names_target;
    bool split_at_padding; /* after the real separator */
};

struct glimpse {
    char separator;
    size_t count;
    struct shape rows[GLIMPSE_ROWS]; /* but not the empty ones */
    size_t width;                    /* the commonest */
    size_t filled;                   /* the most, in a row of that width */
};

/* Takes no line. `target` may be NULL. */
void glimpse_take(struct glimpse *glimpse, const struct lines *lines, char separator,
                  const char *target);
