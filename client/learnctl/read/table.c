#include "client/learnctl/read/table.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/csv.h"
#include "client/learnctl/read/layout.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <stdlib.h>

struct table {
    struct source source;
    struct csv csv;
    struct field *fields; /* the header's, which each row fills in */
    size_t needed_cells;  /* a row may leave out nameless columns at its end */
};

static bool has_right_width(const struct table *table, const struct row *row)
{
    size_t count = row->count;
    while (count > table->source.header.count && row->cells[count - 1].size == 0)
        count--;
    return count >= table->needed_cells && count <= table->source.header.count;
}

/* As where files were joined. A header of numbers may be a row as well. */
static bool repeats_header(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->needed_cells; i++)
        if (!text_equal(row->cells[i], table->fields[i].name))
            return false;
    return cell_read(row->cells[table->needed_cells - 1]).type == MSGPACK_OBJECT_STR;
}

static bool check_row(const struct table *table, const struct row *row, struct error *error)
{
    if (!has_right_width(table, row))
        return FAIL(error, ERROR_BAD_FEATURE, "the row has %zu cell%s, but the %s has %zu",
                    row->count, PLURAL(row->count), table->source.lacks_header ? "table" : "header",
                    table->source.header.count);
    return !repeats_header(table, row) ||
           FAIL(error, ERROR_BAD_FEATURE, "the row repeats the header");
}

static enum step next(struct source *source, int wait_ms, struct record *record,
                      struct error *error)
{
    struct table *table = (struct table *)source;
    struct row row;
    do {
        enum step step = csv_next(&table->csv, &source->lines, wait_ms, &row, error);
        *record = (struct record){row.line, table->fields, source->header.count};
        if (step != STEP_ROW)
            return step;
    } while (!has_right_width(table, &row) && row_filled_cells(&row) == 0);
    if (!check_row(table, &row, error))
        return STEP_BAD_ROW;
    for (size_t i = 0; i < record->count; i++)
        table->fields[i].value = value_of_text(i < row.count ? row.cells[i] : text_of(""));
    return STEP_ROW;
}

static void add_column(struct table *table, struct text name)
{
    size_t *count = &table->source.header.count;
    table->fields[(*count)++].name =
        (struct text){needed(strndup(name.bytes, name.size)), name.size};
    if (name.size > 0)
        table->needed_cells = *count;
}

static bool make_room(struct table *table, size_t columns, struct error *error)
{
    if (columns > LIMIT_FEATURES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "there are more than %s columns",
                    COUNT(LIMIT_FEATURES));
    table->source.header.fields = table->fields =
        needed(calloc(columns + 1, sizeof *table->fields));
    return true;
}

static bool read_header(struct table *table, const struct layout *layout, struct error *error)
{
    struct row row;
    if (csv_next(&table->csv, &table->source.lines, 0, &row, error) != STEP_ROW ||
        !make_room(table, row.count + layout->has_row_names, error))
        return false;
    if (layout->has_row_names)
        add_column(table, text_of(""));
    for (size_t i = 0; i < row.count; i++) {
        if (!text_is_utf8(row.cells[i]))
            return FAIL(error, ERROR_BAD_REQUEST, "the text is not UTF-8; " ADVICE_ON_ENCODING);
        add_column(table, row.cells[i]);
    }
    return true;
}

static bool number_columns(struct table *table, size_t count, struct error *error)
{
    if (!make_room(table, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        add_column(table, text_of(name));
    }
    return true;
}

static void close_table(struct source *source)
{
    struct table *table = (struct table *)source;
    csv_finish(&table->csv);
    for (size_t i = 0; i < source->header.count; i++)
        free((char *)table->fields[i].name.bytes);
    free(table->fields);
    free(table);
}

static struct table *new_table(const struct source *base, const struct layout *layout)
{
    struct table *table = needed(calloc(1, sizeof *table));
    table->source = *base;
    table->source.lacks_header = !layout->has_header;
    table->source.doubts_points = layout->separator == ';';
    table->source.next = next;
    table->source.close = close_table;
    layout_describe(layout, table->source.description, sizeof base->description);
    csv_start(&table->csv, layout->separator);
    return table;
}

struct source *table_open(struct source *base, const struct invocation *given, struct error *error)
{
    struct layout layout = {0};
    struct text title;
    bool found = layout_find(&layout, &base->lines, given, error);
    base->header.line = layout.top;
    if (!found)
        return NULL;
    while (base->lines.number + 1 < layout.top)
        if (lines_next(&base->lines, 0, &title, error) != STEP_ROW)
            return NULL;
    struct table *table = new_table(base, &layout);
    if (layout.has_header || layout.width == 0 ? read_header(table, &layout, error)
                                               : number_columns(table, layout.width, error))
        return &table->source;
    close_table(&table->source);
    return NULL;
}
