#include "client/learnctl/read/column.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/numeral.h"

enum { MANY_DIGITS = 6 };

enum kind column_kind(const struct column *column)
{
    const uint64_t *cells = column->cells;
    if (cells[KIND_WORD] > cells[KIND_NUMBER] + cells[KIND_DATE])
        return KIND_WORD;
    return cells[KIND_DATE] > cells[KIND_NUMBER] ? KIND_DATE : KIND_NUMBER;
}

void column_count_word(struct column *column, struct text word, uint64_t line)
{
    column->with_many_digits += cell_count_digits(word) >= MANY_DIGITS;
    column->with_units += numeral_has_unit(word);
    if (column->cells[KIND_WORD]++ == 0) {
        column->first_word = text_quote(word);
        column->first_word_line = line;
    }
}

static bool trusts_points(const struct column *column)
{
    return column->doubts_points ? (column->notations & BY_NUMBER) == BY_POINT
                                 : column->notations & BY_POINT;
}

static bool speaks_of_time(struct text name)
{
    const size_t size = strlen("time");
    for (size_t i = 0; i + size <= name.size; i++)
        if (cell_is_word((struct text){name.bytes + i, size}, "time"))
            return true;
    return false;
}

/* 10.11.12, in a column whose other cells could all be either too. */
static unsigned choose_clock_or_date(const struct column *column, unsigned found)
{
    if (speaks_of_time(column->name))
        return BY_CLOCK;
    return (column->notations & BY_ORDER) == BY_ORDER ? found : found & BY_ORDER;
}

/* For a cell that the column's own notations cannot read. */
static bool check_is_word(const struct column *column, struct text cell, struct readings *readings,
                          struct error *error)
{
    unsigned found = notation_read(cell, BY_ANY & ~column->notations, readings);
    unsigned family = found & BY_NUMBER ? BY_NUMBER : BY_DATE;
    return !found ||
           FAIL(error, ERROR_BAD_FEATURE, "%s is %s, but is read as having %s; %s",
                QUOTE(column->name), QUOTE(cell), notation_name(column->notations & family),
                family == BY_NUMBER ? "see --decimal" : "see --dates");
}

bool column_read(struct column *column, msgpack_object *value, struct readings *readings,
                 struct error *error)
{
    struct text cell = value_text(value);
    if (!cell_read_number(cell, value))
        *value = cell_read(cell);
    bool is_open = value->type == MSGPACK_OBJECT_FLOAT64 ? !trusts_points(column)
                                                         : value->type == MSGPACK_OBJECT_STR;
    if (!is_open || column->is_wordy)
        return true;
    unsigned found = notation_read(cell, column->notations, readings);
    if (!found)
        return check_is_word(column, cell, readings, error);
    column->notations =
        notation_narrow(notation_narrow(column->notations, BY_NUMBER, found), BY_DATE, found);
    if (found & BY_CLOCK && found & BY_ORDER)
        readings->found = choose_clock_or_date(column, found);
    const msgpack_object *agreed = notation_agreed(readings);
    if (agreed)
        *value = *agreed;
    else
        notation_ask(column->name, cell, readings->found, error);
    return agreed;
}
