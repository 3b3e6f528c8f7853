/* libcsv is fed one line at a time, so every record knows its line, and a mistake within one line
 * costs only that row. A quote that runs wild over several lines ends the reading. */
#include "client/learnctl/csv.h"

#include "client/learnctl/cell.h"
#include "client/learnctl/lines.h"
#include "client/learnctl/show.h"
#include "proto/buffer.h"

#include <csv.h>
#include <stdlib.h>

enum { PARSER_BLOCK_BYTES = 64 << 10 };

struct cells {
    struct buffer bytes; /* each cell, then a NUL */
    struct buffer texts; /* of struct text; `bytes` moves, so they point to it only at the end */
};

struct reader {
    struct source source;
    struct lines lines;
    struct csv_parser parser;
    struct cells header, row;
    struct text line;    /* the latest */
    uint64_t first_line; /* of the record being read */
    size_t record_bytes;
    bool in_record;
};

static void on_cell(void *bytes, size_t size, void *context)
{
    struct cells *cells = &((struct reader *)context)->row;
    struct text text = cell_trim((struct text){bytes, size});
    buffer_append(&cells->bytes, text.bytes, text.size);
    buffer_append(&cells->bytes, "", 1);
    buffer_append(&cells->texts, &text, sizeof text);
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    ((struct reader *)context)->in_record = false;
}

static void start_parser(struct csv_parser *parser)
{
    csv_init(parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_blk_size(parser, PARSER_BLOCK_BYTES);
}

static void start_record(struct reader *reader)
{
    buffer_truncate(&reader->row.bytes, 0);
    buffer_truncate(&reader->row.texts, 0);
    reader->first_line = reader->lines.number;
    reader->record_bytes = 0;
    reader->in_record = true;
}

static void finish_record(struct reader *reader, struct record *record)
{
    struct text *texts = (struct text *)reader->row.texts.bytes;
    const char *next = reader->row.bytes.bytes;
    *record = (struct record){reader->first_line, texts, reader->row.texts.size / sizeof *texts};
    for (size_t i = 0; i < record->count; next += texts[i++].size + 1)
        texts[i].bytes = next;
}

static bool feed(struct reader *reader, struct text text)
{
    return csv_parse(&reader->parser, text.bytes, text.size, on_cell, on_record, reader) ==
           text.size;
}

static enum step unclosed_quote(struct error *error)
{
    error_set(error, ERROR_BAD_FEATURE, "a quote is opened here and not closed");
    return STEP_FAILED;
}

static enum step misplaced_quote(struct reader *reader, struct error *error)
{
    csv_free(&reader->parser);
    start_parser(&reader->parser);
    reader->in_record = false;
    error_set(error, ERROR_BAD_FEATURE,
              "a quote is out of place; quote the whole cell, and double the quotes inside it");
    return STEP_BAD_ROW;
}

static enum step parse_line(struct reader *reader, struct error *error)
{
    if (!reader->in_record)
        start_record(reader);
    reader->record_bytes += reader->line.size + 1;
    bool continued = reader->first_line < reader->lines.number;
    if (continued && reader->record_bytes > LINES_LONGEST)
        return unclosed_quote(error);
    bool parsed = feed(reader, reader->line) && feed(reader, text_of("\n"));
    if (!parsed && csv_error(&reader->parser) == CSV_EPARSE)
        return continued ? unclosed_quote(error) : misplaced_quote(reader, error);
    if (parsed && !reader->row.bytes.failed && !reader->row.texts.failed)
        return STEP_ROW;
    error_set_memory(error);
    return STEP_FAILED;
}

/* The next record that is not a blank line, however many cells it has. */
static enum step read_record(struct reader *reader, int wait_ms, struct record *record,
                             struct error *error)
{
    do {
        enum step step = lines_next(&reader->lines, wait_ms, &reader->line, error);
        record->line = reader->in_record ? reader->first_line : reader->lines.number;
        reader->source.bytes_read = reader->lines.bytes_taken;
        if (step == STEP_END && reader->in_record)
            return unclosed_quote(error);
        if (step != STEP_ROW || (step = parse_line(reader, error)) != STEP_ROW)
            return step;
    } while (reader->in_record || reader->row.texts.size == 0);
    finish_record(reader, record);
    return STEP_ROW;
}

/* As where files were joined. A header of numbers may be a row as well. */
static bool repeats_header(const struct reader *reader, const struct record *record)
{
    return text_equal(buffer_text(&reader->row.bytes), buffer_text(&reader->header.bytes)) &&
           cell_read(record->cells[record->count - 1]).type == MSGPACK_OBJECT_STR;
}

static enum step next(struct source *source, int wait_ms, struct record *record,
                      struct error *error)
{
    struct reader *reader = (struct reader *)source;
    enum step step = read_record(reader, wait_ms, record, error);
    if (step != STEP_ROW)
        return step;
    if (record->count != source->header.count)
        error_set(error, ERROR_BAD_FEATURE, "the row has %zu cell%s, but the header has %zu",
                  record->count, PLURAL(record->count), source->header.count);
    else if (repeats_header(reader, record))
        error_set(error, ERROR_BAD_FEATURE, "the row repeats the header");
    else
        return STEP_ROW;
    return STEP_BAD_ROW;
}

static bool check_header_line(struct text line, struct error *error)
{
    static const struct {
        char byte;
        const char *name;
    } rivals[] = {{';', "semicolons"}, {'\t', "tabs"}, {'|', "vertical bars"}};
    if (!text_is_utf8(line))
        return FAIL(error, ERROR_BAD_REQUEST, "the text is not UTF-8; convert it with iconv");
    line = cell_trim(line);
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (text_count(line, rivals[i].byte) > text_count(line, ','))
            return FAIL(error, ERROR_BAD_REQUEST,
                        "the columns are separated by %s; learnctl reads commas", rivals[i].name);
    return true;
}

static bool read_header(struct reader *reader, struct error *error)
{
    struct record *header = &reader->source.header;
    enum step step;
    do /* a spreadsheet saves an empty row as commas */
        step = read_record(reader, WAIT_FOR_EVER, header, error);
    while (step == STEP_ROW && reader->row.bytes.size == header->count);
    if (step == STEP_END) {
        header->line = 0;
        return FAIL(error, ERROR_BAD_REQUEST, "it is empty; a header and rows were expected");
    }
    reader->header = reader->row;
    reader->row = (struct cells){0};
    return step != STEP_FAILED && check_header_line(reader->line, error) && step == STEP_ROW;
}

static void free_cells(struct cells *cells)
{
    buffer_free(&cells->bytes);
    buffer_free(&cells->texts);
}

static void close_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    lines_close(&reader->lines);
    csv_free(&reader->parser);
    free_cells(&reader->header);
    free_cells(&reader->row);
    free(reader);
}

struct source *csv_source_open(const char *path, struct error *error)
{
    struct reader *reader = needed(calloc(1, sizeof *reader));
    struct source *source = &reader->source;
    *source = (struct source){
        .file = strcmp(path, "-") == 0 ? "standard input" : path,
        .next = next,
        .close = close_reader,
    };
    start_parser(&reader->parser);
    if (lines_open(&reader->lines, path, error) && read_header(reader, error)) {
        source->bytes_in_all = reader->lines.bytes_in_all;
        return source;
    }
    source_locate(source, source->header.line, error);
    close_reader(source);
    return NULL;
}
