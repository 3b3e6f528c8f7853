#include "daemon/learn/input/classes.h"

#include "proto/limits.h"
#include "proto/pack.h"
#include "proto/value.h"

#include <math.h>

/* A class is named by its MessagePack type, then its text or its eight bytes. */
struct key {
    char bytes[1 + LIMIT_NAME_BYTES];
};

/* Empty if the label cannot be a class. Packed labels are floats, so a whole one is that integer.
 */
static struct text name_of(msgpack_object label, struct key *key)
{
    if ((label.type == MSGPACK_OBJECT_FLOAT32 || label.type == MSGPACK_OBJECT_FLOAT64) &&
        fabs(label.via.f64) <= 0x1p53 && label.via.f64 == (double)(int64_t)label.via.f64)
        label = value_of_integer((int64_t)label.via.f64);
    key->bytes[0] = (char)label.type;
    switch (label.type) {
    case MSGPACK_OBJECT_STR:
        memcpy(key->bytes + 1, label.via.str.ptr, label.via.str.size);
        return (struct text){key->bytes, 1 + label.via.str.size};
    case MSGPACK_OBJECT_BOOLEAN:
        key->bytes[1] = label.via.boolean ? 1 : 0;
        return (struct text){key->bytes, 2};
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        memcpy(key->bytes + 1, &label.via.u64, sizeof label.via.u64);
        return (struct text){key->bytes, 1 + sizeof label.via.u64};
    default:
        return (struct text){key->bytes, 0};
    }
}

bool classes_find(const struct names *classes, const msgpack_object *label, uint32_t *class,
                  struct error *error)
{
    bool is_text = label->type == MSGPACK_OBJECT_STR;
    if (is_text && label->via.str.size > LIMIT_NAME_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "the label %s is longer than %d bytes",
                    DESCRIBE(label), LIMIT_NAME_BYTES);
    struct key key;
    struct text name = name_of(*label, &key);
    if (name.size == 0)
        return FAIL(error, ERROR_BAD_LABEL,
                    "the label is %s; a class is a string, an integer or a boolean",
                    DESCRIBE(label));
    *class = names_find(classes, name);
    if (*class == NO_NAME && is_text && !text_is_utf8(value_text(label)))
        return FAIL(error, ERROR_BAD_LABEL, "the label %s is not UTF-8", DESCRIBE(label));
    return true;
}

bool classes_add(struct names *classes, const msgpack_object *label)
{
    struct key key;
    return names_add(classes, name_of(*label, &key));
}

static msgpack_object label_of(const struct names *classes, uint32_t class)
{
    struct text name = names_get(classes, class);
    msgpack_object label = {.type = (msgpack_object_type)name.bytes[0]};
    if (label.type == MSGPACK_OBJECT_STR)
        label.via.str = (msgpack_object_str){(uint32_t)name.size - 1, name.bytes + 1};
    else if (label.type == MSGPACK_OBJECT_BOOLEAN)
        label.via.boolean = name.bytes[1];
    else
        memcpy(&label.via.u64, name.bytes + 1, sizeof label.via.u64);
    return label;
}

void classes_pack(const struct names *classes, uint32_t class, struct buffer *out)
{
    msgpack_object label = label_of(classes, class);
    pack_value(out, &label);
}

struct text classes_spell(const struct names *classes, uint32_t class, char spare[32])
{
    if (class >= classes->count)
        return text_of("");
    msgpack_object label = label_of(classes, class);
    if (label.type == MSGPACK_OBJECT_STR)
        return value_text(&label);
    msgpack_object_print_buffer(spare, 32, label);
    return text_of(spare);
}

bool classes_before(const struct names *classes, uint32_t a, uint32_t b)
{
    msgpack_object first = label_of(classes, a), second = label_of(classes, b);
    double x, y;
    if (value_number(&first, &x) && value_number(&second, &y))
        return x < y;
    return text_compare(names_get(classes, a), names_get(classes, b)) < 0;
}

static bool well_formed(struct text name)
{
    if (name.size == 0)
        return false;
    switch (name.bytes[0]) {
    case MSGPACK_OBJECT_STR:
        return name.size <= sizeof(struct key) && text_is_utf8(name);
    case MSGPACK_OBJECT_BOOLEAN:
        return name.size == 2 && (name.bytes[1] == 0 || name.bytes[1] == 1);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return name.size == 1 + sizeof(uint64_t);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return name.size == 1 + sizeof(int64_t) && name.bytes[sizeof(int64_t)] & 0x80;
    default:
        return false;
    }
}

void classes_archive(struct names *classes, uint32_t most, struct archive *archive)
{
    names_archive(classes, most, well_formed, archive);
}
