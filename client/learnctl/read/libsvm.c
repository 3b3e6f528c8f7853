#include "client/learnctl/read/libsvm.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"
#include "proto/buffer.h"

#include <stdlib.h>

#define LABEL "label"

struct reader {
    struct source source;
    struct buffer fields;
};

static struct text without_comment(struct text line)
{
    const char *comment = memchr(line.bytes, '#', line.size);
    return text_trim(
        (struct text){line.bytes, comment ? (size_t)(comment - line.bytes) : line.size});
}

/* A word without a colon gets no name. */
static struct text take_word(struct text *line, struct text *name, struct text *value)
{
    const char *start = line->bytes, *end = start + line->size, *at = start, *colon = NULL;
    for (; at < end && *at != ' ' && *at != '\t'; at++)
        colon = *at == ':' ? at : colon;
    *name = (struct text){start, colon ? (size_t)(colon - start) : 0};
    const char *after = colon ? colon + 1 : start;
    *value = (struct text){after, (size_t)(at - after)};
    *line = text_trim((struct text){at, (size_t)(end - at)});
    return (struct text){start, (size_t)(at - start)};
}

bool libsvm_is_record(struct text line)
{
    struct text name = {0}, value;
    msgpack_object number;
    line = without_comment(line);
    for (bool first = true; line.size > 0; first = false) {
        take_word(&line, &name, &value);
        bool named = cell_read_number(name, &number) || text_is(name, "qid");
        if (!(named || (first && name.size == 0)) || !cell_read_number(value, &number))
            return false;
    }
    return name.size > 0;
}

/* A query's id groups rows for ranking, and is no feature. */
static bool take_field(struct text *line, bool first, struct buffer *fields, struct error *error)
{
    struct field field;
    struct text value, word = take_word(line, &field.name, &value);
    if (text_is(field.name, "qid"))
        return true;
    if (first && value.size == word.size)
        field.name = text_of(LABEL);
    if (!cell_read_number(value, &field.value))
        field.value = cell_read(value);
    if (field.name.size == 0 || value.size == 0 || field.value.type == MSGPACK_OBJECT_STR)
        return FAIL(error, ERROR_BAD_FEATURE, "%s is not %s", QUOTE(word),
                    first ? "a numeric label" : "of the form INDEX:NUMBER");
    buffer_append(fields, &field, sizeof field);
    return true;
}

static enum step next(struct source *source, int wait_ms, struct record *record,
                      struct error *error)
{
    struct buffer *fields = &((struct reader *)source)->fields;
    struct text line;
    do {
        enum step step = lines_next(&source->lines, wait_ms, &line, error);
        record->line = source->lines.number;
        if (step != STEP_ROW)
            return step;
    } while ((line = without_comment(line)).size == 0);
    buffer_truncate(fields, 0);
    for (bool first = true; line.size > 0; first = false)
        if (!take_field(&line, first, fields, error))
            return STEP_BAD_ROW;
    record->fields = needed_bytes(fields);
    record->count = fields->size / sizeof *record->fields;
    return STEP_ROW;
}

static void close_reader(struct source *source)
{
    buffer_free(&((struct reader *)source)->fields);
    free(source);
}

struct source *libsvm_open(const struct source *base)
{
    struct reader *reader = needed(calloc(1, sizeof *reader));
    reader->source = *base;
    reader->source.target = LABEL;
    reader->source.next = next;
    reader->source.close = close_reader;
    snprintf(reader->source.description, sizeof base->description, "LIBSVM");
    return &reader->source;
}
