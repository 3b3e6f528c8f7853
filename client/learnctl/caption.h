/* Users' text, made fit for a place of fixed width in the terminal's own character set. */
#pragma once

#include "proto/text.h"

struct caption {
    char string[2048];
    int width;
};

/* Whether the locale that has been set for LC_CTYPE has UTF-8. */
bool caption_has_unicode(void);

/* Escaped, and cut at the end if it is wider than `most`. */
struct caption caption_of(const char *string, int most);

/* The same, but cut at the start, since the names in a fleet differ at the end. */
struct caption caption_of_name(const char *name, int most);
