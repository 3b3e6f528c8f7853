/* A source's columns: those of its header, or those that its records have named so far. */
#pragma once

#include "client/learnctl/read/column.h"
#include "client/learnctl/read/source.h"

/* Without a header, later names are read as well, but nothing is remembered of them. */
enum { COLUMNS_REMEMBERED = 1 << 14 };

struct columns {
    struct column *each; /* and one more, for a name that is not remembered */
    size_t count;
    uint16_t *slots;     /* a hash table of places from 1; NULL under a header */
    struct column fresh; /* as a new one starts */
    const char *target;  /* NULL if there is none */
    struct words ignored;
    bool are_all_known; /* the preview reached the end */
};

void columns_start(struct columns *columns, const struct source *source,
                   const struct invocation *given);
void columns_free(struct columns *columns);

struct column *columns_find(struct columns *columns, struct text name);

/* That of a record's field. */
static inline struct column *columns_at(struct columns *columns, const struct record *record,
                                        size_t i)
{
    return columns->slots ? columns_find(columns, record->fields[i].name) : &columns->each[i];
}
