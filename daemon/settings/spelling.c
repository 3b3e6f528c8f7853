#include "daemon/settings/spelling.h"

#include <ctype.h>

enum { LONGEST = 32 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, whatever the case. */
static size_t count_edits(struct text typed, struct text word)
{
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= typed.size; j++)
        row[j] = j;
    for (size_t i = 0; i < word.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < typed.size; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)typed.bytes[j]) != word.bytes[i]);
            diagonal = row[j + 1];
            row[j + 1] = least(replaced, least(row[j], row[j + 1]) + 1);
        }
    }
    return row[typed.size];
}

void spelling_offer(struct spelling *spelling, const char *word)
{
    struct text typed = spelling->typed;
    if (typed.size > LONGEST)
        return;
    size_t edits = count_edits(typed, text_of(word));
    bool is_part = typed.size >= 3 && memmem(word, strlen(word), typed.bytes, typed.size);
    bool near = is_part || edits <= 1 + strlen(word) / 4;
    if (near && (!spelling->likely || edits < spelling->edits))
        *spelling = (struct spelling){typed, word, edits};
}
