/* One column: what it is for, what it has held, and how its cells are read. */
#pragma once

#include "client/learnctl/read/notation.h"

enum kind { KIND_NUMBER, KIND_DATE, KIND_WORD, KIND_COUNT };

struct column {
    struct text name;
    enum role { ROLE_FEATURE, ROLE_TARGET, ROLE_IGNORED } role;
    unsigned notations; /* in which it may be written */
    bool doubts_points; /* 1.234 is a plain number only if commas are ruled out */
    bool is_wordy;      /* so 1.2.2024 and 1,5 are words too */
    uint64_t cells[KIND_COUNT];
    uint64_t with_units, with_many_digits, strays; /* among the words */
    uint64_t first_word_line;
    struct quoted first_word;
};

/* The kind of most of its cells. */
enum kind column_kind(const struct column *column);

/* Whether so few words among so many others are slips, and not what the column holds. */
static inline bool words_are_stray(uint64_t words, uint64_t others)
{
    return words == 1 ? others > 1 : 10 * words <= others;
}

void column_count_word(struct column *column, struct text word, uint64_t line);

/* Reads a cell, in place. A date points into `readings`. If the cell could mean two things, the
 * error is ERROR_BAD_OPTION. */
bool column_read(struct column *column, msgpack_object *value, struct readings *readings,
                 struct error *error);
