#include "daemon/api/arguments.h"

#include "proto/value.h"

#define IS(type) (1U << MSGPACK_OBJECT_##type)
#define NUMBER (IS(POSITIVE_INTEGER) | IS(NEGATIVE_INTEGER) | IS(FLOAT32) | IS(FLOAT64))
#define ANYTHING (~0U) /* the model judges it, and refuses only that row */

static const struct {
    struct text name;
    unsigned types;
    const char *expected;
} table[ARGUMENTS] = {
    [ARGUMENT_MODEL] = {TEXT("model"), IS(STR), "a string"},
    [ARGUMENT_X] = {TEXT("x"), ANYTHING, NULL},
    [ARGUMENT_Y] = {TEXT("y"), ANYTHING, NULL},
    [ARGUMENT_PREDICTIONS] = {TEXT("predictions"), IS(BOOLEAN), "true or false"},
    [ARGUMENT_ROWS] = {TEXT("rows"), IS(ARRAY) | IS(BIN), "an array or a bin"},
    [ARGUMENT_LABELS] = {TEXT("labels"), IS(ARRAY) | IS(BIN), "an array or a bin"},
    [ARGUMENT_COLUMNS] = {TEXT("columns"), IS(POSITIVE_INTEGER) | IS(ARRAY),
                          "a count or an array of names"},
    [ARGUMENT_WEIGHT] = {TEXT("weight"), NUMBER, "a number"},
    [ARGUMENT_WEIGHTS] = {TEXT("weights"), IS(ARRAY) | IS(BIN), "an array or a bin"},
    [ARGUMENT_ID] = {TEXT("id"), IS(STR) | IS(BIN) | IS(POSITIVE_INTEGER) | IS(NEGATIVE_INTEGER),
                     "a string, a bin or an integer"},
    [ARGUMENT_ANOMALIES] = {TEXT("anomalies"), IS(BOOLEAN), "true or false"},
    [ARGUMENT_SOURCE] = {TEXT("source"), IS(STR), "a string"},
    [ARGUMENT_SEQ] = {TEXT("seq"), IS(POSITIVE_INTEGER), "a whole number from 1 on"},
    [ARGUMENT_TOKEN] = {TEXT("token"), ANYTHING, NULL}, /* a message must not quote it */
    [ARGUMENT_SNAPSHOT] = {TEXT("snapshot"), IS(STR), "a string"},
    [ARGUMENT_DATA] = {TEXT("data"), IS(BIN), "a bin"},
    [ARGUMENT_MORE] = {TEXT("more"), IS(BOOLEAN), "true or false"},
    [ARGUMENT_OFFSET] = {TEXT("offset"), IS(POSITIVE_INTEGER), "a whole number"},
    [ARGUMENT_START_FROM] = {TEXT("start_from"), IS(STR), "a string"},
    [ARGUMENT_PREFIX] = {TEXT("prefix"), IS(STR), "a string"},
    [ARGUMENT_CONTAINS] = {TEXT("contains"), IS(STR), "a string"},
    [ARGUMENT_ORDER] = {TEXT("order"), IS(STR), "a string"},
    [ARGUMENT_AFTER] = {TEXT("after"), IS(STR), "a string"},
    [ARGUMENT_LIMIT] = {TEXT("limit"), IS(POSITIVE_INTEGER), "a whole number"},
    [ARGUMENT_TIME] = {TEXT("time"), IS(POSITIVE_INTEGER) | IS(NEGATIVE_INTEGER),
                       "a whole number of nanoseconds since 1970"},
    [ARGUMENT_DEVICE] = {TEXT("device"), IS(STR), "a string"},
    [ARGUMENT_EVENTS] = {TEXT("events"), IS(STR) | IS(ARRAY), "a word or an array of them"},
    [ARGUMENT_THRESHOLD] = {TEXT("threshold"), NUMBER, "a number"},
};

/* By every method that takes them. */
static const struct {
    enum argument argument;
    const char *meaning;
} required[] = {
    {ARGUMENT_MODEL, "the model's name"},
    {ARGUMENT_SNAPSHOT, "the snapshot's name"},
    {ARGUMENT_DATA, "as export gave it"},
};

static enum argument find(const msgpack_object *key, unsigned taken)
{
    enum argument argument = 0;
    while (argument < ARGUMENTS && !(key->type == MSGPACK_OBJECT_STR && taken & TAKES(argument) &&
                                     text_equal(value_text(key), table[argument].name)))
        argument++;
    return argument;
}

static bool unknown(const msgpack_object *key, const char *method, unsigned taken,
                    struct error *error)
{
    error_set(error, ERROR_UNKNOWN_KEY, "%s takes no key %s%s", method, DESCRIBE(key),
              taken ? "; it takes:" : "");
    for (enum argument argument = 0; argument < ARGUMENTS; argument++)
        if (taken & TAKES(argument))
            error_list(error, table[argument].name.bytes);
    return false;
}

static bool accept_value(struct arguments *arguments, enum argument argument,
                         const msgpack_object *value, struct error *error)
{
    const char *name = table[argument].name.bytes;
    if (arguments->values[argument])
        return FAIL(error, ERROR_BAD_REQUEST, "%s is given twice", name);
    if (table[argument].types & 1U << value->type)
        arguments->values[argument] = value;
    else if (value->type != MSGPACK_OBJECT_NIL) /* nil is how many clients leave a key out */
        return FAIL(error, ERROR_BAD_REQUEST, "%s is %s; it must be %s", name, DESCRIBE(value),
                    table[argument].expected);
    return true;
}

bool arguments_read(struct arguments *arguments, const msgpack_object *map, const char *method,
                    unsigned taken, struct error *error)
{
    *arguments = (struct arguments){0};
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        enum argument argument = find(&pair->key, taken);
        if (argument == ARGUMENTS && !(taken & TAKES_OTHERS))
            return unknown(&pair->key, method, taken, error);
        if (argument != ARGUMENTS && !accept_value(arguments, argument, &pair->val, error))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (taken & TAKES(required[i].argument) && !arguments->values[required[i].argument])
            return FAIL(error, ERROR_BAD_REQUEST, "%s needs %s, %s", method,
                        table[required[i].argument].name.bytes, required[i].meaning);
    return true;
}
