#include "client/learnctl/read/samples.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/preview.h"
#include "client/learnctl/show.h"
#include "proto/calendar.h"

#include <endian.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { NUMBERS_PER_STRAY_LABEL = 10 };

/* A record on its way to being a sample. */
struct conversion {
    struct sample *sample;
    uint32_t features;
    uint64_t hash;
    bool is_new; /* to the columns' counts */
};

bool samples_open(struct samples *samples, const struct invocation *given, struct error *error)
{
    struct source *source = source_open(given, error);
    if (!source)
        return false;
    *samples = (struct samples){
        .source = source,
        .sparse = source->format == FORMAT_LIBSVM,
        .takes_any_class = given->task && strcmp(given->task, "classify") == 0,
        .needs_target = given->command->required_flags & FLAG_BIT(FLAG_TARGET),
        .missing = needed(calloc(given->missing.count + 1, sizeof *samples->missing)),
        .missing_count = given->missing.count,
    };
    for (size_t i = 0; i < samples->missing_count; i++)
        samples->missing[i] = cell_read(text_trim(text_of(given->missing.each[i])));
    columns_start(&samples->columns, source, given);
    bool ready = preview_run(samples, error);
    if (!ready)
        samples_close(samples);
    return ready;
}

void samples_close(struct samples *samples)
{
    source_close(samples->source);
    columns_free(&samples->columns);
    free(samples->missing);
    buffer_free(&samples->row);
}

bool samples_is_missing(const struct samples *samples, const msgpack_object *value)
{
    for (size_t i = 0; i < samples->missing_count; i++)
        if (cell_equal(value, &samples->missing[i]))
            return true;
    return value->type == MSGPACK_OBJECT_NIL;
}

/* A mark such as -999,9 or 00/00/0000 is known by its text, as well as by its value. */
static bool read_value(const struct samples *samples, struct column *column, msgpack_object *value,
                       struct readings *readings, struct error *error)
{
    if (value->type == MSGPACK_OBJECT_STR &&
        !(samples->missing_count > 0 && samples_is_missing(samples, value)) &&
        !column_read(column, value, readings, error))
        return false;
    if (samples->missing_count > 0 && samples_is_missing(samples, value))
        value->type = MSGPACK_OBJECT_NIL;
    return true;
}

/* Of what a field means, however it is written. */
static uint64_t hash_field(struct text name, const msgpack_object *value, uint64_t hash)
{
    double number = value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean;
    struct text meaning = {(const char *)&number, sizeof number};
    if (value->type == MSGPACK_OBJECT_STR)
        meaning = value_text(value);
    else if (value->type == MSGPACK_OBJECT_EXT)
        meaning = notation_date(value);
    else
        value_number(value, &number);
    return XXH64(meaning.bytes, meaning.size, XXH64(name.bytes, name.size, hash));
}

static bool is_total(struct text word)
{
    return cell_is_word(word, "total") || cell_is_word(word, "totals") ||
           cell_is_word(word, "grand total") || cell_is_word(word, "sum");
}

/* A stray word among a feature's numbers or dates is taken for a gap. */
static bool take_word(struct column *column, msgpack_object *value, struct error *error)
{
    struct text word = value_text(value);
    if (!text_is_utf8(word))
        return FAIL(error, ERROR_BAD_FEATURE, "%s is not UTF-8; " ADVICE_ON_ENCODING,
                    QUOTE(column->name));
    if (column->role == ROLE_TARGET ||
        !words_are_stray(column->cells[KIND_WORD],
                         column->cells[KIND_NUMBER] + column->cells[KIND_DATE]))
        return true;
    if (is_total(word))
        return FAIL(error, ERROR_BAD_FEATURE, "this is a row of totals, since %s is %s",
                    QUOTE(column->name), QUOTE(word));
    column->strays++;
    value->type = MSGPACK_OBJECT_NIL;
    return true;
}

/* Only earlier labels have a say, and not the preview's: which rows are sent, and so their numbers,
 * must not depend on how much of a pipe or a growing file was there at first. */
static bool take_label(struct samples *samples, const struct column *column, msgpack_object *label,
                       struct error *error)
{
    if (label->type != MSGPACK_OBJECT_STR) {
        samples->numeric_labels += label->type != MSGPACK_OBJECT_NIL;
        return true;
    }
    return NUMBERS_PER_STRAY_LABEL * ++samples->wordy_labels > samples->numeric_labels ||
           samples->takes_any_class || !samples->needs_target ||
           FAIL(error, ERROR_BAD_LABEL,
                "the label is %s, among the numbers of %s; if it is a class, give --task classify",
                DESCRIBE(label), QUOTE(column->name));
}

static void pack_feature(struct buffer *out, struct text name, const msgpack_object *value)
{
    pack_text(out, name);
    if (value->type == MSGPACK_OBJECT_FLOAT64)
        pack_number(out, value->via.f64);
    else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        pack_count(out, value->via.u64);
    else
        pack_value(out, value);
}

static void count_cell(struct column *column, const msgpack_object *value, uint64_t line)
{
    if (value->type == MSGPACK_OBJECT_STR)
        column_count_word(column, value_text(value), line);
    else if (value->type != MSGPACK_OBJECT_NIL)
        column->cells[value->type == MSGPACK_OBJECT_EXT ? KIND_DATE : KIND_NUMBER]++;
}

static bool take_field(struct samples *samples, struct column *column, const struct field *field,
                       struct conversion *conversion, struct error *error)
{
    struct readings readings;
    msgpack_object value = field->value;
    if (column->role != ROLE_IGNORED && !read_value(samples, column, &value, &readings, error))
        return false;
    if (column->role == ROLE_TARGET && value.type == MSGPACK_OBJECT_EXT)
        value = field->value;
    if (!samples->fingerprint && column->name.size > 0)
        conversion->hash = hash_field(column->name, &value, conversion->hash);
    if (column->role == ROLE_IGNORED)
        return true;
    if (conversion->is_new)
        count_cell(column, &value, conversion->sample->place.line);
    if (value.type == MSGPACK_OBJECT_STR && !take_word(column, &value, error))
        return false;
    if (column->role == ROLE_TARGET) {
        conversion->sample->y = value;
        return take_label(samples, column, &value, error);
    }
    pack_feature(&samples->row, column->name, &value);
    conversion->features++;
    return true;
}

static msgpack_object absent_label(const struct samples *samples)
{
    bool is_feature =
        samples->sparse && strcmp(samples->columns.target, samples->source->target) != 0;
    return is_feature ? value_of_integer(0) : (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

/* The map's size is known only at the end, so it gets a header that has room for any. */
static bool convert(struct samples *samples, const struct record *record, struct sample *sample,
                    struct error *error)
{
    struct conversion conversion = {sample, .is_new = samples->count > samples->previewed};
    buffer_truncate(&samples->row, 0);
    pack_map(&samples->row, UINT32_MAX);
    sample->y = absent_label(samples);
    for (size_t i = 0; i < record->count; i++)
        if (!take_field(samples, columns_at(&samples->columns, record, i), &record->fields[i],
                        &conversion, error))
            return false;
    uint32_t size = htobe32(conversion.features);
    memcpy((char *)needed_bytes(&samples->row) + 1, &size, sizeof size);
    sample->x = buffer_text(&samples->row);
    if (!samples->fingerprint && sample->y.type != MSGPACK_OBJECT_NIL)
        samples->fingerprint = conversion.hash | 1;
    return true;
}

enum step samples_next(struct samples *samples, int wait_ms, struct sample *sample,
                       struct error *error)
{
    struct record record;
    enum step step = samples->source->next(samples->source, wait_ms, &record, error);
    if (step == STEP_ROW || step == STEP_BAD_ROW)
        sample->place = (struct place){samples->count++, record.line};
    /* Passing over a row that a flag would make good would shift the numbers of those after it. */
    if (step == STEP_ROW && !convert(samples, &record, sample, error))
        step = error->code == ERROR_BAD_OPTION ? STEP_FAILED : STEP_BAD_ROW;
    if (step == STEP_FAILED)
        source_locate(samples->source, record.line, error);
    return step;
}
