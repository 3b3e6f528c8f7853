/* Splits lines into rows of cells, by the quoting rules of CSV. */
#pragma once

#include "client/learnctl/read/lines.h"
#include "proto/buffer.h"

#include <csv.h>

struct csv {
    char separator; /* a space stands for any run of spaces and tabs */
    struct csv_parser parser;
    struct buffer texts, bytes; /* the cells, and what those of a quoted row point to */
    size_t row_bytes;
    uint64_t first_line; /* of the row being read */
    bool in_row;
};

/* It lasts until the next is read. */
struct row {
    uint64_t line;
    const struct text *cells; /* trimmed, and fit for cell_read */
    size_t count;
    bool quoted; /* its first cell was */
    bool is_comment;
};

void csv_start(struct csv *csv, char separator);
void csv_finish(struct csv *csv);

/* The next row that is not a blank line. Its `line` is set after a fault too. */
enum step csv_next(struct csv *csv, struct lines *lines, int wait_ms, struct row *row,
                   struct error *error);

size_t row_filled_cells(const struct row *row);
