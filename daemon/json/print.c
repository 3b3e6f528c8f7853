#include "daemon/json/print.h"

#include "proto/pack.h"

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};

static void put(struct buffer *out, char byte)
{
    buffer_append(out, &byte, 1);
}

/* Writes digits / 10^places, with no more zeros at its end than it takes to have a fraction. */
static void print_fixed(struct buffer *out, int64_t digits, int places)
{
    char text[32], *end = text + sizeof text, *start = end;
    for (; places > 1 && digits % 10 == 0; places--)
        digits /= 10;
    for (; digits > 0 || places >= 0; digits /= 10) {
        *--start = (char)('0' + digits % 10);
        if (--places == 0)
            *--start = '.';
    }
    buffer_append(out, start, (size_t)(end - start));
}

/* The powers are exact. So dividing by one rounds as a reader will, and fma gives exactly what a
 * product has lost. A product of 17 digits is too large to have a fraction of its own. */
bool print_decimal(struct buffer *out, double number)
{
    double size = fabs(number);
    if (size != 0 && !(size >= 1e-4 && size < 1e13))
        return false;
    int places = 18;
    while (size * powers[places] >= 1e15)
        places--;
    int64_t digits = llrint(size * powers[places]);
    if ((double)digits / powers[places] != size) {
        places += 2;
        double product = size * powers[places];
        digits = (int64_t)product + llrint(fma(size, powers[places], -product));
    }
    if (signbit(number))
        put(out, '-');
    print_fixed(out, digits, places);
    return true;
}

static bool print_plain(struct buffer *out, struct text string)
{
    for (const char *byte = string.bytes; byte < string.bytes + string.size; byte++)
        if ((unsigned char)*byte < ' ' || *byte == '"' || *byte == '\\')
            return false;
    put(out, '"');
    buffer_append(out, string.bytes, string.size);
    put(out, '"');
    return true;
}

static int append(const char *bytes, size_t size, void *out)
{
    return pack_write(out, bytes, size);
}

static void print_by_library(struct buffer *out, const json_t *value)
{
    if (json_dump_callback(value, append, out, JSON_ENCODE_ANY) != 0)
        out->failed = true;
}

static void print_key(struct buffer *out, const char *key)
{
    if (!print_plain(out, text_of(key))) {
        json_t *string = json_string(key);
        print_by_library(out, string);
        json_decref(string);
    }
    put(out, ':');
}

static void print_members(struct buffer *out, json_t *object)
{
    const char *key;
    json_t *member;
    size_t count = 0;
    put(out, '{');
    json_object_foreach(object, key, member)
    {
        if (count++ > 0)
            put(out, ',');
        print_key(out, key);
        print_json(out, member);
    }
    put(out, '}');
}

static void print_items(struct buffer *out, const json_t *array)
{
    put(out, '[');
    for (size_t i = 0, count = json_array_size(array); i < count; i++) {
        if (i > 0)
            put(out, ',');
        print_json(out, json_array_get(array, i));
    }
    put(out, ']');
}

static bool print_usual(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        return print_plain(out, (struct text){json_string_value(value), json_string_length(value)});
    return json_is_real(value) && print_decimal(out, json_real_value(value));
}

void print_json(struct buffer *out, json_t *value)
{
    if (json_is_object(value))
        print_members(out, value);
    else if (json_is_array(value))
        print_items(out, value);
    else if (!print_usual(out, value))
        print_by_library(out, value);
}
