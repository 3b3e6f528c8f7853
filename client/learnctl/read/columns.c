#include "client/learnctl/read/columns.h"

#include "client/learnctl/read/roles.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SLOTS = 2 * COLUMNS_REMEMBERED };

/* The next column, which lasts only as long as `name` unless it is remembered. */
static struct column *start_column(const struct columns *columns, struct text name)
{
    struct column *column = &columns->each[columns->count];
    *column = columns->fresh;
    column->name = name;
    column->role = roles_of_name(columns, name);
    return column;
}

static void remember(struct columns *columns, struct column *column)
{
    char *copy = needed(calloc(column->name.size + 1, 1));
    column->name.bytes = memcpy(copy, column->name.bytes, column->name.size);
    columns->count++;
}

void columns_start(struct columns *columns, const struct source *source,
                   const struct invocation *given)
{
    const struct record *header = &source->header;
    size_t room = header->count > 0 ? header->count : COLUMNS_REMEMBERED;
    *columns = (struct columns){
        .each = needed(calloc(room + 1, sizeof *columns->each)),
        .slots = header->count > 0 ? NULL : needed(calloc(SLOTS, sizeof *columns->slots)),
        .fresh = {.notations = BY_ANY & ~given->ruled_out, .doubts_points = source->doubts_points},
        .target = given->target ? given->target : source->target,
        .ignored = given->ignored,
    };
    for (size_t i = 0; i < header->count; i++)
        remember(columns, start_column(columns, header->fields[i].name));
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free((char *)columns->each[i].name.bytes);
    free(columns->each);
    free(columns->slots);
}

struct column *columns_find(struct columns *columns, struct text name)
{
    size_t slot = XXH3_64bits(name.bytes, name.size) % SLOTS;
    for (; columns->slots[slot]; slot = (slot + 1) % SLOTS) {
        struct column *column = &columns->each[columns->slots[slot] - 1];
        if (text_equal(column->name, name))
            return column;
    }
    struct column *column = start_column(columns, name);
    if (columns->count < COLUMNS_REMEMBERED && name.size <= LIMIT_NAME_BYTES) {
        remember(columns, column);
        columns->slots[slot] = (uint16_t)columns->count;
    }
    return column;
}
