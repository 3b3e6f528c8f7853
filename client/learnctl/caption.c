#include "client/learnctl/caption.h"

#include <langinfo.h>
#include <limits.h>
#include <stdio.h>
#include <unistr.h>
#include <wchar.h>

bool caption_has_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* As text_show_next, but it also escapes what the locale cannot show. Returns the width. */
static int show_next(struct text *text, char shown[TEXT_CHARACTER_SIZE])
{
    ucs4_t character;
    text_show_next(text, shown);
    if (u8_strmbtouc(&character, (const uint8_t *)shown) <= 1)
        return (int)strlen(shown);
    int width = caption_has_unicode() ? wcwidth((wchar_t)character) : -1;
    if (width >= 0)
        return width;
    return snprintf(shown, TEXT_CHARACTER_SIZE, character > 0xffff ? "\\U%08x" : "\\u%04x",
                    character);
}

static void append(struct caption *caption, struct text text, int most)
{
    size_t used = strlen(caption->string);
    while (text.size > 0 && used + TEXT_CHARACTER_SIZE < sizeof caption->string) {
        char shown[TEXT_CHARACTER_SIZE];
        int width = show_next(&text, shown);
        if (width > most - caption->width)
            return;
        caption->width += width;
        used = (size_t)(stpcpy(caption->string + used, shown) - caption->string);
    }
}

struct caption caption_of(const char *string, int most)
{
    struct caption caption = {0};
    append(&caption, text_of(string), most);
    return caption;
}

struct caption caption_of_name(const char *name, int most)
{
    struct caption whole = caption_of(name, INT_MAX);
    if (whole.width <= most)
        return whole;
    struct caption cut = caption_of(caption_has_unicode() ? "…" : "...", most);
    struct text rest = text_of(name);
    char shown[TEXT_CHARACTER_SIZE];
    for (int width = cut.width + whole.width; width > most && rest.size > 0;)
        width -= show_next(&rest, shown);
    append(&cut, rest, most);
    return cut;
}
