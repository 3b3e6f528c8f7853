#include "proto/text.h"

#include <stdint.h>
#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

int text_compare(struct text a, struct text b)
{
    return u8_cmp2((const uint8_t *)a.bytes, a.size, (const uint8_t *)b.bytes, b.size);
}

bool text_is_utf8(struct text text)
{
    return u8_check((const uint8_t *)text.bytes, text.size) == NULL;
}

static bool is_control(ucs4_t character)
{
    return uc_is_cntrl(character) || uc_is_property_bidi_control(character);
}

bool text_is_printable(struct text text)
{
    ucs4_t character;
    int size;
    for (size_t at = 0; at < text.size; at += (size_t)size) {
        size = u8_mbtoucr(&character, (const uint8_t *)text.bytes + at, text.size - at);
        if (size < 0 || is_control(character))
            return false;
    }
    return true;
}

void text_show_next(struct text *text, char shown[TEXT_CHARACTER_SIZE])
{
    ucs4_t character;
    int size = u8_mbtoucr(&character, (const uint8_t *)text->bytes, text->size);
    if (size < 0) {
        size = 1;
        snprintf(shown, TEXT_CHARACTER_SIZE, "\\x%02x", (unsigned char)text->bytes[0]);
    } else if (is_control(character)) {
        snprintf(shown, TEXT_CHARACTER_SIZE, "\\u%04x", character);
    } else {
        snprintf(shown, TEXT_CHARACTER_SIZE, "%.*s", size, text->bytes);
    }
    text->bytes += size;
    text->size -= (size_t)size;
}

struct quoted text_quote(struct text text)
{
    struct quoted quoted = {"'"};
    size_t used = 1;
    while (text.size > 0 && used + TEXT_CHARACTER_SIZE + sizeof "...'" < sizeof quoted.string) {
        text_show_next(&text, quoted.string + used);
        used += strlen(quoted.string + used);
    }
    snprintf(quoted.string + used, sizeof quoted.string - used, "%s'", text.size ? "..." : "");
    return quoted;
}
