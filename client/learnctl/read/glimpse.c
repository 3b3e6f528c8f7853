#include "client/learnctl/read/glimpse.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/notation.h"

#include <math.h>
#include <sys/param.h>

static void add_figure(struct shape *shape, const struct readings *readings)
{
    const msgpack_object *value = &readings->values[__builtin_ctz(readings->found)];
    double number = value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? (double)value->via.u64 : NAN;
    if (shape->figures == 0)
        shape->counts_from = number;
    else if (number != shape->counts_from + (double)shape->figures)
        shape->counts_from = NAN;
    shape->figures++;
    shape->fractions += value->type == MSGPACK_OBJECT_FLOAT64;
}

static void add_cell(struct shape *shape, struct text cell, const char *target)
{
    struct readings readings;
    bool is_figure = notation_read(cell, BY_ANY, &readings);
    if (shape->filled++ == 0)
        shape->starts_with_word = !is_figure;
    if (is_figure)
        add_figure(shape, &readings);
    else if (target && cell_is_alike(cell, text_of(target)))
        shape->names_target = true;
}

static struct shape shape_of(const struct row *row, const char *target)
{
    struct text first = row->cells[0];
    msgpack_object serial = cell_read(first);
    struct shape shape = {
        .line = row->line,
        .width = row->count,
        .serial = serial.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? serial.via.u64 : 0,
        .starts_with_quote = row->quoted,
        .is_comment = row->is_comment,
        .ends_empty = row->cells[row->count - 1].size == 0,
        .split_at_padding = first.size > 0 && strchr(",;|", first.bytes[first.size - 1]),
    };
    for (size_t i = 0; i < row->count; i++)
        if (row->cells[i].size > 0)
            add_cell(&shape, row->cells[i], target);
    if (shape.figures < 2)
        shape.counts_from = NAN;
    return shape;
}

static void find_usual_width(struct glimpse *glimpse)
{
    size_t most = 0;
    for (size_t i = 0; i < glimpse->count; i++) {
        size_t width = glimpse->rows[i].width, count = 0, filled = 0;
        for (size_t j = 0; j < glimpse->count; j++) {
            count += glimpse->rows[j].width == width;
            filled = MAX(filled, glimpse->rows[j].width == width ? glimpse->rows[j].filled : 0);
        }
        if (width > 0 && (count > most || (count == most && width > glimpse->width))) {
            most = count;
            glimpse->width = width;
            glimpse->filled = filled;
        }
    }
}

void glimpse_take(struct glimpse *glimpse, const struct lines *lines, char separator,
                  const char *target)
{
    struct lines ahead = lines_ahead(lines);
    struct csv csv;
    struct row row;
    struct error ignored;
    *glimpse = (struct glimpse){.separator = separator};
    csv_start(&csv, separator);
    for (enum step step = STEP_ROW; step <= STEP_BAD_ROW && glimpse->count < GLIMPSE_ROWS;) {
        step = csv_next(&csv, &ahead, 0, &row, &ignored);
        if (step == STEP_ROW && row_filled_cells(&row) > 0)
            glimpse->rows[glimpse->count++] = shape_of(&row, target);
        else if (step == STEP_BAD_ROW || step == STEP_FAILED)
            glimpse->rows[glimpse->count++] = (struct shape){row.line, .counts_from = NAN};
    }
    csv_finish(&csv);
    find_usual_width(glimpse);
}
