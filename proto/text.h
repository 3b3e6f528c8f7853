/* Borrowed bytes, and the one way to show a user's text inside a message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define OWNER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct text {
    const char *bytes;
    size_t size;
};

#define TEXT(literal)                  \
    {                                  \
        (literal), sizeof(literal) - 1 \
    }

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline size_t text_count(struct text text, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.bytes[i] == byte;
    return count;
}

/* For a size from `part` to twice that. With a constant `part`, this calls nothing. */
static inline bool text_ends_equal(struct text a, struct text b, size_t part)
{
    size_t last = a.size - part;
    return memcmp(a.bytes, b.bytes, part) == 0 && memcmp(a.bytes + last, b.bytes + last, part) == 0;
}

/* Most texts are names, too short to be worth a call. */
static inline bool text_equal(struct text a, struct text b)
{
    if (a.size != b.size)
        return false;
    if (a.size >= 4 && a.size <= 16)
        return a.size >= 8 ? text_ends_equal(a, b, 8) : text_ends_equal(a, b, 4);
    return memcmp(a.bytes, b.bytes, a.size) == 0;
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

static inline bool text_is_padding(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Without the white space around it. */
static inline struct text text_trim(struct text text)
{
    while (text.size > 0 && text_is_padding(text.bytes[0]))
        text = (struct text){text.bytes + 1, text.size - 1};
    while (text.size > 0 && text_is_padding(text.bytes[text.size - 1]))
        text.size--;
    return text;
}

/* Steps past `start`, if the text starts so. */
static inline bool text_take(struct text *text, const char *start)
{
    size_t size = strlen(start);
    if (text->size < size || memcmp(text->bytes, start, size) != 0)
        return false;
    *text = (struct text){text->bytes + size, text->size - size};
    return true;
}

#define TEXT_BYTE_ORDER_MARK "\xEF\xBB\xBF"

int text_compare(struct text a, struct text b);
bool text_is_utf8(struct text text);
bool text_is_printable(struct text text);

/* Writes the first character of `text`, escaped unless it is printable, and steps past it. */
enum { TEXT_CHARACTER_SIZE = 12 };
void text_show_next(struct text *text, char shown[TEXT_CHARACTER_SIZE]);

struct quoted {
    char string[96];
};

/* In quotes, shortened and escaped: safe for a log, a terminal or a reply. */
struct quoted text_quote(struct text text);
#define QUOTE(text) (text_quote(text).string)
