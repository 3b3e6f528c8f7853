/* Finds the word that was probably meant. */
#pragma once

#include "proto/text.h"

/* Set `typed`, offer each known word, then read `likely`: NULL if none was near. */
struct spelling {
    struct text typed;
    const char *likely;
    size_t edits;
};

void spelling_offer(struct spelling *spelling, const char *word);
