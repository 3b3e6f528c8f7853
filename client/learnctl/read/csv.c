/* libcsv is fed one line at a time, so every row knows its line, and a mistake within one line
 * costs only that row. A quote that runs wild over several lines ends the reading. A line without
 * quotes, as most are, is split where it lies. */
#include "client/learnctl/read/csv.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"

enum { PARSER_BLOCK_BYTES = 64 << 10 };

void csv_start(struct csv *csv, char separator)
{
    *csv = (struct csv){.separator = separator};
    csv_init(&csv->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_blk_size(&csv->parser, PARSER_BLOCK_BYTES);
    csv_set_delim(&csv->parser, (unsigned char)separator);
}

void csv_finish(struct csv *csv)
{
    csv_free(&csv->parser);
    buffer_free(&csv->texts);
    buffer_free(&csv->bytes);
}

static void restart(struct csv *csv)
{
    csv_finish(csv);
    csv_start(csv, csv->separator);
}

static void split_plain(struct csv *csv, struct text line)
{
    const char *start = line.bytes, *end = start + line.size;
    for (const char *at = start; at <= end; start = ++at) {
        while (at < end && *at != csv->separator)
            at++;
        struct text cell = text_trim((struct text){start, (size_t)(at - start)});
        buffer_append(&csv->texts, &cell, sizeof cell);
    }
}

/* `bytes` moves as it grows, so the cells point to it only when the row ends. */
static void on_cell(void *bytes, size_t size, void *context)
{
    struct csv *csv = context;
    struct text cell = text_trim((struct text){bytes, size});
    buffer_append(&csv->bytes, cell.bytes, cell.size);
    buffer_append(&csv->bytes, "", 1);
    buffer_append(&csv->texts, &cell, sizeof cell);
}

static void on_row(int terminator, void *context)
{
    struct csv *csv = context;
    struct text *cells = needed_bytes(&csv->texts);
    const char *next = needed_bytes(&csv->bytes);
    for (size_t i = 0; i < csv->texts.size / sizeof *cells; next += cells[i++].size + 1)
        cells[i].bytes = next;
    csv->in_row = false;
    (void)terminator;
}

static bool feed(struct csv *csv, struct text text)
{
    return csv_parse(&csv->parser, text.bytes, text.size, on_cell, on_row, csv) == text.size;
}

/* Outside quotes, a run of blanks is fed as one. */
static bool feed_aligned(struct csv *csv, struct text line, bool quoted)
{
    bool fed = true, after_blank = false;
    for (size_t i = 0; i < line.size && fed; i++) {
        bool blank = !quoted && text_is_padding(line.bytes[i]);
        quoted ^= line.bytes[i] == '"';
        fed = (blank && after_blank) || feed(csv, (struct text){blank ? " " : line.bytes + i, 1});
        after_blank = blank;
    }
    return fed;
}

static enum step unclosed_quote(struct csv *csv, struct error *error)
{
    restart(csv);
    error_set(error, ERROR_BAD_FEATURE, "a quote is opened here and not closed");
    return STEP_FAILED;
}

static enum step misplaced_quote(struct csv *csv, struct error *error)
{
    restart(csv);
    error_set(error, ERROR_BAD_FEATURE,
              "a quote is out of place; quote the whole cell, and double the quotes inside it");
    return STEP_BAD_ROW;
}

static enum step parse(struct csv *csv, struct text line, struct error *error)
{
    bool continued = csv->in_row;
    csv->in_row = true;
    csv->row_bytes += line.size + 1;
    if (continued && csv->row_bytes > LINES_LONGEST)
        return unclosed_quote(csv, error);
    bool fed =
        csv->separator == ' ' ? feed_aligned(csv, text_trim(line), continued) : feed(csv, line);
    if (fed && feed(csv, text_of("\n")))
        return STEP_ROW;
    if (csv_error(&csv->parser) != CSV_EPARSE)
        needed(NULL);
    return continued ? unclosed_quote(csv, error) : misplaced_quote(csv, error);
}

/* One in mid-cell, as in 2" pipe, is only a character. */
static bool has_opening_quote(struct text line, char separator)
{
    const char *end = line.bytes + line.size;
    for (const char *at = line.bytes; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *before = at;
        while (before > line.bytes && before[-1] != separator && text_is_padding(before[-1]))
            before--;
        if (before == line.bytes || before[-1] == separator)
            return true;
    }
    return false;
}

static enum step begin_row(struct csv *csv, struct text line, uint64_t number, struct error *error)
{
    buffer_truncate(&csv->texts, 0);
    buffer_truncate(&csv->bytes, 0);
    csv->first_line = number;
    csv->row_bytes = 0;
    if (text_trim(line).size == 0 && (csv->separator != '\t' || text_count(line, '\t') == 0))
        return STEP_ROW;
    if (csv->separator == ' ' || has_opening_quote(line, csv->separator))
        return parse(csv, line, error);
    split_plain(csv, line);
    return STEP_ROW;
}

enum step csv_next(struct csv *csv, struct lines *lines, int wait_ms, struct row *row,
                   struct error *error)
{
    struct text line;
    do {
        enum step step = lines_next(lines, wait_ms, &line, error);
        row->line = csv->in_row ? csv->first_line : lines->number;
        if (step == STEP_ROW)
            step = csv->in_row ? parse(csv, line, error) : begin_row(csv, line, row->line, error);
        else if (step == STEP_END && csv->in_row)
            step = unclosed_quote(csv, error);
        else if (step == STEP_FAILED)
            restart(csv);
        if (step != STEP_ROW)
            return step;
    } while (csv->in_row || csv->texts.size == 0);
    row->cells = needed_bytes(&csv->texts);
    row->count = csv->texts.size / sizeof *row->cells;
    row->is_comment = row->cells[0].size > 0 && row->cells[0].bytes[0] == '#';
    if (csv->separator == ' ' && row->count > 1 &&
        text_is(row->cells[0], "#")) { /* numpy's header */
        row->cells++;
        row->count--;
    }
    row->quoted = text_take(&line, "\"");
    return STEP_ROW;
}

size_t row_filled_cells(const struct row *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += row->cells[i].size > 0;
    return filled;
}
