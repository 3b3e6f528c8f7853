#include "daemon/learn/option.h"

#include "daemon/learn/wiring.h"
#include "proto/pack.h"
#include "proto/value.h"

static void *field_of(const struct option *option, const void *owner)
{
    return (char *)owner + option->offset;
}

struct text *option_text(const struct option *option, const void *owner)
{
    return option->type >= OPTION_NAME ? field_of(option, owner) : NULL;
}

bool option_same(const struct option *option, const void *owner, const void *other)
{
    const struct text *text = option_text(option, owner), *others = option_text(option, other);
    if (text)
        return text->size == others->size && (text->size == 0 || text_equal(*text, *others));
    return memcmp(field_of(option, owner), field_of(option, other), option->size) == 0;
}

bool option_has_value(const struct option *option, const void *owner)
{
    if (option->type == OPTION_NUMBER)
        return !isnan(*(const double *)field_of(option, owner));
    return !option_text(option, owner) || option_text(option, owner)->size > 0;
}

static bool parse_choice(const struct option *option, const msgpack_object *value, uint8_t *choice,
                         struct error *error)
{
    for (*choice = 0; value->type == MSGPACK_OBJECT_STR && option->choices[*choice]; ++*choice)
        if (text_is(value_text(value), option->choices[*choice]))
            return true;
    error_set(error, ERROR_BAD_OPTION, "%s is %s; it must be one of:", option->name,
              DESCRIBE(value));
    for (size_t i = 0; option->choices[i]; i++)
        error_list(error, option->choices[i]);
    return false;
}

/* For an option that takes one item or an array of them. */
static bool list_items(const struct option *option, const msgpack_object **value, uint32_t *count,
                       size_t most, struct error *error)
{
    *count = 1;
    if ((*value)->type == MSGPACK_OBJECT_ARRAY) {
        *count = (*value)->via.array.size;
        *value = (*value)->via.array.ptr;
    }
    return (*count > 0 && *count <= most) ||
           FAIL(error, ERROR_BAD_OPTION, "%s may list 1 to %zu items", option->name, most);
}

static bool parse_kernels(const struct option *option, const msgpack_object *items,
                          struct kernel_sum *sum, struct error *error)
{
    uint32_t count;
    if (!list_items(option, &items, &count, COUNT_OF(sum->terms), error))
        return false;
    sum->count = (uint8_t)count;
    for (uint32_t i = 0; i < count; i++)
        if (!parse_choice(option, &items[i], &sum->terms[i], error))
            return false;
    return true;
}

static bool parse_number(const struct option *option, const msgpack_object *value, void *field,
                         struct error *error)
{
    double number;
    bool whole = option->type == OPTION_COUNT;
    if (!value_number(value, &number) || !(number >= option->low && number <= option->high) ||
        (whole && number != floor(number)))
        return FAIL(error, ERROR_BAD_OPTION, "%s is %s; it must be a %snumber from %g to %g",
                    option->name, DESCRIBE(value), whole ? "whole " : "", option->low,
                    option->high);
    if (whole)
        *(uint32_t *)field = (uint32_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool parse_quantiles(const struct option *option, const msgpack_object *items,
                            struct quantiles *quantiles, struct error *error)
{
    if (!list_items(option, &items, &quantiles->count, LIMIT_QUANTILES, error))
        return false;
    for (uint32_t i = 0; i < quantiles->count; i++) {
        double level;
        if (!parse_number(option, &items[i], &level, error))
            return false;
        quantiles->billionths[i] = (uint32_t)lround(1e9 * level);
        if (i > 0 && quantiles->billionths[i] <= quantiles->billionths[i - 1])
            return FAIL(error, ERROR_BAD_OPTION, "quantiles must be in rising order");
    }
    return true;
}

/* Adds to the text that was begun last. */
static bool extend(const struct option *option, struct text *text, struct text more,
                   struct option_room *room, struct error *error)
{
    if (more.size > sizeof room->bytes - room->used)
        return FAIL(error, ERROR_BAD_OPTION, "%s is too long; all options may take %zu bytes",
                    option->name, sizeof room->bytes);
    memcpy(room->bytes + room->used, more.bytes, more.size);
    room->used += more.size;
    text->size += more.size;
    return true;
}

static bool add_name(const struct option *option, const msgpack_object *value, struct text *text,
                     struct option_room *room, struct error *error)
{
    struct text given = value->type == MSGPACK_OBJECT_STR ? value_text(value) : text_of("");
    if (given.size == 0 || given.size > LIMIT_NAME_BYTES || !text_is_printable(given))
        return FAIL(error, ERROR_BAD_OPTION, "%s has %s where a string of 1 to %d bytes must be",
                    option->name, DESCRIBE(value), LIMIT_NAME_BYTES);
    return extend(option, text, given, room, error) &&
           (option->type == OPTION_NAME || extend(option, text, (struct text){"", 1}, room, error));
}

/* An array, or one string with commas. */
static bool add_names(const struct option *option, const msgpack_object *value, struct text *list,
                      struct option_room *room, struct error *error)
{
    if (value->type != MSGPACK_OBJECT_STR) {
        uint32_t count;
        bool good = list_items(option, &value, &count, LIMIT_OPTION_TEXT_BYTES / 2, error);
        for (uint32_t i = 0; good && i < count; i++)
            good = add_name(option, &value[i], list, room, error);
        return good;
    }
    for (struct text rest = value_text(value);;) {
        const char *comma = memchr(rest.bytes, ',', rest.size);
        struct text item = {rest.bytes, comma ? (size_t)(comma - rest.bytes) : rest.size};
        msgpack_object name = value_of_text(text_trim(item));
        if (!add_name(option, &name, list, room, error))
            return false;
        if (!comma)
            return true;
        rest = (struct text){comma + 1, rest.size - item.size - 1};
    }
}

/* Whether it suits the task is for the caller to judge. 1.0 is kept as 1, so the two are the same.
 */
static bool add_label(const struct option *option, const msgpack_object *value, struct text *text,
                      struct option_room *room, struct error *error)
{
    double number;
    msgpack_object label = {value->type, .via.u64 = 0};
    struct text bytes = {(const char *)&label.via.u64, sizeof label.via.u64};
    if (value->type == MSGPACK_OBJECT_STR)
        bytes = value_text(value);
    else if (value->type == MSGPACK_OBJECT_BOOLEAN)
        label.via.boolean = value->via.boolean;
    else if (value_number(value, &number) && fabs(number) <= 0x1p53)
        label = number == floor(number)
                    ? value_of_integer((int64_t)number)
                    : (msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
    else
        return FAIL(error, ERROR_BAD_OPTION, "%s is %s; it must be a label", option->name,
                    DESCRIBE(value));
    return extend(option, text, (struct text){&(char){(char)label.type}, 1}, room, error) &&
           extend(option, text, bytes, room, error);
}

bool option_parse(const struct option *option, const msgpack_object *value, void *owner,
                  struct option_room *room, struct error *error)
{
    void *field = field_of(option, owner);
    if (option_text(option, owner))
        *option_text(option, owner) = (struct text){room->bytes + room->used, 0};
    switch (option->type) {
    case OPTION_NAME:
        return add_name(option, value, field, room, error);
    case OPTION_NAMES:
        return add_names(option, value, field, room, error);
    case OPTION_LABEL:
        return add_label(option, value, field, room, error);
    case OPTION_CHOICE:
        return parse_choice(option, value, field, error);
    case OPTION_KERNELS:
        return parse_kernels(option, value, field, error);
    case OPTION_QUANTILES:
        return parse_quantiles(option, value, field, error);
    case OPTION_FLAG:
        if (value->type != MSGPACK_OBJECT_BOOLEAN)
            return FAIL(error, ERROR_BAD_OPTION, "%s is %s; it must be true or false", option->name,
                        DESCRIBE(value));
        *(bool *)field = value->via.boolean;
        return true;
    default:
        return parse_number(option, value, field, error);
    }
}

static void pack_kernels(const struct option *option, const struct kernel_sum *sum,
                         struct buffer *out)
{
    if (sum->count > 1)
        pack_array(out, sum->count);
    for (size_t i = 0; i < sum->count; i++)
        pack_string(out, option->choices[sum->terms[i]]);
}

static void pack_quantiles(const struct quantiles *quantiles, struct buffer *out)
{
    pack_array(out, quantiles->count);
    for (size_t i = 0; i < quantiles->count; i++)
        pack_number(out, quantile_level(quantiles, i));
}

static void pack_names(struct text list, struct buffer *out)
{
    pack_array(out, text_count(list, '\0'));
    for (struct text name; wiring_next(&list, &name);)
        pack_text(out, name);
}

static void pack_label(struct text kept, struct buffer *out)
{
    msgpack_object label = wiring_label(kept);
    pack_value(out, &label);
}

void option_pack(const struct option *option, const void *owner, struct buffer *out)
{
    const void *field = field_of(option, owner);
    pack_string(out, option->name);
    switch (option->type) {
    case OPTION_CHOICE:
        pack_string(out, option->choices[*(const uint8_t *)field]);
        break;
    case OPTION_KERNELS:
        pack_kernels(option, field, out);
        break;
    case OPTION_QUANTILES:
        pack_quantiles(field, out);
        break;
    case OPTION_NAME:
        pack_text(out, *(const struct text *)field);
        break;
    case OPTION_NAMES:
        pack_names(*(const struct text *)field, out);
        break;
    case OPTION_LABEL:
        pack_label(*(const struct text *)field, out);
        break;
    case OPTION_FLAG:
        pack_bool(out, *(const bool *)field);
        break;
    case OPTION_COUNT:
        pack_count(out, *(const uint32_t *)field);
        break;
    case OPTION_NUMBER:
        pack_number(out, *(const double *)field);
        break;
    }
}
