#include "client/learnctl/read/numeral.h"

#include "client/learnctl/read/cell.h"

enum { LONGEST_NUMERAL = 62 };

/* The same number, as cell_read takes it. It is longer than the numeral by its sign at most. */
struct plain {
    size_t size;
    char bytes[LONGEST_NUMERAL + 2];
};

static void append(struct plain *plain, struct text text)
{
    memcpy(plain->bytes + plain->size, text.bytes, text.size);
    plain->size += text.size;
}

static bool take_space(struct text *text)
{
    return text_take(text, " ") || text_take(text, "\u00a0") || text_take(text, "\u202f") ||
           text_take(text, "\u2009");
}

static bool take_minus(struct text *text)
{
    return text_take(text, "-") || text_take(text, "\u2212");
}

static bool take_currency(struct text *text)
{
    return text_take(text, "$") || text_take(text, "\u20ac") || text_take(text, "\u00a3") ||
           text_take(text, "\u00a5");
}

static bool take_thousand(struct text *text, char mark, struct plain *plain)
{
    struct text rest = *text;
    if (!(text_take(&rest, mark == '.' ? "," : ".") || take_space(&rest) || text_take(&rest, "'") ||
          text_take(&rest, "\u2019")))
        return false;
    struct text digits = cell_take_digits(&rest);
    if (digits.size != 3)
        return false;
    append(plain, digits);
    *text = rest;
    return true;
}

static void take_magnitude(struct text *text, char mark, struct plain *plain)
{
    struct text first = cell_take_digits(text);
    append(plain, first);
    bool grouped = first.size >= 1 && first.size <= 3 && first.bytes[0] != '0';
    while (grouped)
        grouped = take_thousand(text, mark, plain);
    if (text_take(text, mark == '.' ? "." : ",")) {
        append(plain, text_of("."));
        append(plain, cell_take_digits(text));
    }
    if (text_take(text, "e") || text_take(text, "E")) {
        append(plain, text_of(!text_take(text, "+") && take_minus(text) ? "e-" : "e"));
        append(plain, cell_take_digits(text));
    }
}

bool numeral_read(struct text text, char mark, msgpack_object *value)
{
    struct plain plain = {.size = 1};
    if (text.size > LONGEST_NUMERAL)
        return false;
    bool bracketed = text_take(&text, "(");
    int minuses = bracketed + (!text_take(&text, "+") && take_minus(&text));
    if (take_currency(&text)) {
        take_space(&text);
        minuses += take_minus(&text);
    }
    take_magnitude(&text, mark, &plain);
    minuses += take_minus(&text);
    take_space(&text);
    if (!take_currency(&text))
        text_take(&text, "%");
    plain.bytes[0] = minuses ? '-' : '+';
    return bracketed == text_take(&text, ")") && text.size == 0 && minuses <= 1 &&
           cell_read_number((struct text){plain.bytes, plain.size}, value);
}

bool numeral_has_unit(struct text text)
{
    take_minus(&text);
    if (cell_take_digits(&text).size == 0)
        return false;
    bool fraction =
        (text_take(&text, ".") || text_take(&text, ",")) && cell_take_digits(&text).size > 0;
    return (take_space(&text) || fraction) && text.size > 0 && !cell_is_digit(text.bytes[0]) &&
           text.bytes[0] != '.' && !memchr(text.bytes, ' ', text.size);
}
