#include "client/learnctl/read/jsonl.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <jansson.h>
#include <stdlib.h>

struct reader {
    struct source source;
    json_t *object; /* the fields' strings point into it */
    struct buffer fields;
    struct buffer
        names; /* one after another; it moves, so the fields point to it only at the end */
    char path[LIMIT_NAME_BYTES];
};

static msgpack_object value_of(const json_t *json)
{
    if (json_is_string(json))
        return value_of_text(
            text_trim((struct text){json_string_value(json), json_string_length(json)}));
    if (json_is_real(json))
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = json_real_value(json)}};
    if (json_is_integer(json))
        return value_of_integer(json_integer_value(json));
    if (json_is_boolean(json))
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = json_is_true(json)}};
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static bool flatten(struct reader *reader, json_t *json, size_t path_size);

static bool flatten_member(struct reader *reader, json_t *json, size_t path_size, const char *key)
{
    struct text name = text_of(key);
    size_t start = path_size + (path_size > 0);
    if (start + name.size > sizeof reader->path || reader->names.size > LINES_LONGEST)
        return false;
    reader->path[path_size] = '.';
    memcpy(reader->path + start, name.bytes, name.size);
    return flatten(reader, json, start + name.size);
}

/* Fails if the names are too long. */
static bool flatten(struct reader *reader, json_t *json, size_t path_size)
{
    if (!json_is_object(json) && !json_is_array(json)) {
        buffer_append(&reader->fields, &(struct field){{NULL, path_size}, value_of(json)},
                      sizeof(struct field));
        buffer_append(&reader->names, reader->path, path_size);
        return true;
    }
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        if (!flatten_member(reader, json_object_iter_value(at), path_size,
                            json_object_iter_key(at)))
            return false;
    for (size_t i = 0; i < json_array_size(json); i++) {
        char index[24];
        snprintf(index, sizeof index, "%zu", i);
        if (!flatten_member(reader, json_array_get(json, i), path_size, index))
            return false;
    }
    return true;
}

/* A second try, for an integer beyond 64 bits and for the NaN that Python writes for a gap. */
static json_t *load_leniently(struct text line, json_error_t *fault)
{
    size_t flags =
        json_error_code(fault) == json_error_numeric_overflow ? JSON_DECODE_INT_AS_REAL : 0;
    struct buffer mended = {0};
    for (bool quoted = false; line.size > 0;) {
        size_t size = quoted && line.bytes[0] == '\\' && line.size > 1 ? 2 : 1;
        quoted ^= line.bytes[0] == '"';
        if (!quoted && text_take(&line, "NaN")) {
            buffer_append(&mended, "null", 4);
            continue;
        }
        buffer_append(&mended, line.bytes, size);
        line = (struct text){line.bytes + size, line.size - size};
    }
    json_t *json =
        json_loadb(needed_bytes(&mended), mended.size, flags | JSON_REJECT_DUPLICATES, fault);
    buffer_free(&mended);
    return json;
}

static bool load(struct reader *reader, struct text line, struct error *error)
{
    json_error_t fault;
    json_decref(reader->object);
    reader->object = json_loadb(line.bytes, line.size, JSON_REJECT_DUPLICATES, &fault);
    if (!reader->object && !(reader->object = load_leniently(line, &fault))) {
        if (json_error_code(&fault) == json_error_out_of_memory)
            needed(NULL);
        return text_is_utf8(line)
                   ? FAIL(error, ERROR_BAD_FEATURE, "the line is not JSON: %s",
                          QUOTE(text_of(fault.text)))
                   : FAIL(error, ERROR_BAD_FEATURE, "the line is not UTF-8; " ADVICE_ON_ENCODING);
    }
    return json_is_object(reader->object) ||
           FAIL(error, ERROR_BAD_FEATURE, "the line is an array, not an object");
}

static bool fill_record(struct reader *reader, struct record *record, struct error *error)
{
    buffer_truncate(&reader->fields, 0);
    buffer_truncate(&reader->names, 0);
    if (!flatten(reader, reader->object, 0))
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "a name is longer than %d bytes, or all together than %d MiB", LIMIT_NAME_BYTES,
                    LINES_LONGEST >> 20);
    buffer_append(&reader->names, "", 1);
    struct field *fields = needed_bytes(&reader->fields);
    const char *name = needed_bytes(&reader->names);
    record->fields = fields;
    record->count = reader->fields.size / sizeof *fields;
    for (size_t i = 0; i < record->count; name += fields[i++].name.size)
        fields[i].name.bytes = name;
    return true;
}

static enum step next(struct source *source, int wait_ms, struct record *record,
                      struct error *error)
{
    struct reader *reader = (struct reader *)source;
    struct text line;
    do {
        enum step step = lines_next(&source->lines, wait_ms, &line, error);
        record->line = source->lines.number;
        if (step != STEP_ROW)
            return step;
    } while (text_trim(line).size == 0);
    return load(reader, line, error) && fill_record(reader, record, error) ? STEP_ROW
                                                                           : STEP_BAD_ROW;
}

static void close_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    json_decref(reader->object);
    buffer_free(&reader->fields);
    buffer_free(&reader->names);
    free(reader);
}

struct source *jsonl_open(const struct source *base)
{
    struct reader *reader = needed(calloc(1, sizeof *reader));
    reader->source = *base;
    reader->source.next = next;
    reader->source.close = close_reader;
    snprintf(reader->source.description, sizeof base->description, "JSON Lines");
    return &reader->source;
}
