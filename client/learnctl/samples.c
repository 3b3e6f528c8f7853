#include "client/learnctl/samples.h"

#include "client/learnctl/cell.h"
#include "client/learnctl/show.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { COLUMNS_NAMED = 10 };

bool samples_open(struct samples *samples, const struct invocation *given, struct error *error)
{
    struct source *source = source_open(given, error);
    if (!source)
        return false;
    *samples = (struct samples){
        .source = source,
        .columns = needed(calloc(source->header.count, sizeof *samples->columns)),
        .missing = needed(calloc(given->missing.count + 1, sizeof *samples->missing)),
        .missing_count = given->missing.count,
    };
    if (!columns_assign(samples->columns, source, given, error)) {
        source_locate(source, source->header.line, error);
        samples_close(samples);
        return false;
    }
    for (size_t i = 0; i < source->header.count; i++)
        samples->features += samples->columns[i].role == ROLE_FEATURE;
    for (size_t i = 0; i < samples->missing_count; i++)
        samples->missing[i] = cell_read(cell_trim(text_of(given->missing.each[i])));
    return true;
}

void samples_close(struct samples *samples)
{
    samples->source->close(samples->source);
    free(samples->columns);
    free(samples->missing);
    buffer_free(&samples->row);
}

static msgpack_object read_value(const struct samples *samples, struct text cell)
{
    msgpack_object value = cell_read(cell);
    for (size_t i = 0; i < samples->missing_count; i++)
        if (cell_equal(&value, &samples->missing[i]))
            value.type = MSGPACK_OBJECT_NIL;
    return value;
}

/* 1,234 could be either of two numbers, and is surely not meant as a category. */
static bool note_text(struct column *column, struct text text, uint64_t line, struct error *error)
{
    if (cell_is_local_number(text))
        return FAIL(error, ERROR_BAD_FEATURE,
                    "%s is %s; write numbers with a decimal point and without commas",
                    QUOTE(column->name), QUOTE(text));
    if (column->texts++ == 0) {
        column->first_text = text_quote(text);
        column->first_text_line = line;
    }
    return true;
}

static uint64_t hash_cells(const struct record *record, uint64_t hash)
{
    for (size_t i = 0; i < record->count; i++)
        hash = XXH64(record->cells[i].bytes, record->cells[i].size, hash);
    return hash;
}

static bool convert(struct samples *samples, const struct record *record, struct sample *sample,
                    struct error *error)
{
    struct buffer *out = &samples->row;
    buffer_truncate(out, 0);
    pack_map(out, samples->features);
    sample->y.type = MSGPACK_OBJECT_NIL;
    for (size_t i = 0; i < record->count; i++) {
        struct column *column = &samples->columns[i];
        if (column->role == ROLE_IGNORED)
            continue;
        msgpack_object value = read_value(samples, record->cells[i]);
        if (value.type != MSGPACK_OBJECT_STR)
            column->numbers += value.type != MSGPACK_OBJECT_NIL;
        else if (!note_text(column, record->cells[i], record->line, error))
            return false;
        if (column->role == ROLE_TARGET) {
            sample->y = value;
        } else {
            pack_text(out, column->name);
            pack_value(out, &value);
        }
    }
    if (!samples->fingerprint && sample->y.type != MSGPACK_OBJECT_NIL)
        samples->fingerprint = hash_cells(record, hash_cells(&samples->source->header, 0)) | 1;
    sample->x = buffer_text(out);
    return !out->failed || FAIL_MEMORY(error);
}

enum step samples_next(struct samples *samples, int wait_ms, struct sample *sample,
                       struct error *error)
{
    struct record record;
    enum step step = samples->source->next(samples->source, wait_ms, &record, error);
    if (step == STEP_FAILED)
        source_locate(samples->source, record.line, error);
    if (step == STEP_ROW || step == STEP_BAD_ROW)
        sample->place = (struct place){samples->count++, record.line};
    if (step != STEP_ROW || convert(samples, &record, sample, error))
        return step;
    /* Passing over a good row would shift the numbers of those after it. */
    return error->code == ERROR_OUT_OF_MEMORY ? STEP_FAILED : STEP_BAD_ROW;
}

static bool is_categorical(const struct column *column)
{
    return column->role == ROLE_FEATURE && column->texts > column->numbers;
}

void samples_describe(const struct samples *samples, FILE *out)
{
    size_t columns = samples->source->header.count, categorical = 0, named = 0;
    for (size_t i = 0; i < columns; i++)
        categorical += is_categorical(&samples->columns[i]);
    fprintf(out, "Features: %s numeric", COUNT(samples->features - categorical));
    if (categorical > 0)
        fprintf(out, ", %s categorical (", COUNT(categorical));
    for (size_t i = 0; i < columns && named < COLUMNS_NAMED; i++) {
        if (!is_categorical(&samples->columns[i]))
            continue;
        show_text(out, samples->columns[i].name);
        fputs(++named == categorical ? ")" : named == COLUMNS_NAMED ? ", ...)" : ", ", out);
    }
    fputs(".\n", out);
}

void samples_warn(const struct samples *samples)
{
    for (size_t i = 0, named = 0; i < samples->source->header.count && named < COLUMNS_NAMED; i++) {
        const struct column *column = &samples->columns[i];
        struct error warning;
        if (column->role == ROLE_IGNORED || column->texts == 0 || column->numbers == 0)
            continue;
        error_set(&warning, ERROR_BAD_FEATURE,
                  "%s is text among the numbers of %s, which has %s such cell%s; "
                  "if it marks a gap, say so with --missing",
                  column->first_text.string, QUOTE(column->name), COUNT(column->texts),
                  PLURAL(column->texts));
        source_locate(samples->source, column->first_text_line, &warning);
        complain("%s", warning.message);
        named++;
    }
}
