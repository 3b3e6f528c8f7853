#include "daemon/learn/input/slots.h"

#include "daemon/learn/input/classes.h"
#include "proto/limits.h"
#include "proto/pack.h"

#include <stdio.h>
#include <stdlib.h>

struct text slots_split_name(struct text name, struct text *category)
{
    const char *mark = memchr(name.bytes, CATEGORY_MARK, name.size);
    size_t size = mark ? (size_t)(mark - name.bytes) : name.size;
    *category = mark ? (struct text){mark + 1, name.size - size - 1} : (struct text){0};
    return (struct text){name.bytes, size};
}

static bool is_name(struct text text)
{
    return text.size <= LIMIT_NAME_BYTES && text_is_utf8(text);
}

static bool is_numeral(struct text text)
{
    size_t digits = 0;
    while (digits < text.size && text.bytes[digits] >= '0' && text.bytes[digits] <= '9')
        digits++;
    return digits == text.size && is_name(text);
}

static bool is_history(struct text feature)
{
    return feature.size > 0 && feature.bytes[0] == HISTORY_MARK;
}

bool slots_well_formed(struct text name)
{
    struct text category, feature = slots_split_name(name, &category);
    if (is_history(feature))
        return is_numeral((struct text){feature.bytes + 1, feature.size - 1}) &&
               (!category.bytes || is_numeral(category));
    return is_name(feature) && (!category.bytes || is_name(category));
}

uint32_t slots_feature_of(const struct names *slots, uint32_t slot)
{
    struct text category, feature = slots_split_name(names_get(slots, slot), &category);
    uint32_t parent = category.bytes ? names_find(slots, feature) : slot;
    return parent == NO_NAME ? slot : parent;
}

static void spell_out(struct text name, const struct names *classes, struct buffer *out)
{
    struct text category, feature = slots_split_name(name, &category);
    char lag[32], class[32];
    if (is_history(feature)) {
        snprintf(lag, sizeof lag, "label[-%.*s]", (int)feature.size - 1, feature.bytes + 1);
        feature = text_of(lag);
        if (category.bytes) {
            snprintf(class, sizeof class, "%.*s", (int)category.size, category.bytes);
            category = classes_spell(classes, (uint32_t)strtoul(class, NULL, 10), class);
        }
    }
    buffer_append(out, feature.bytes, feature.size);
    if (category.bytes) {
        buffer_append(out, "=", 1);
        buffer_append(out, category.bytes, category.size);
    }
}

void slots_pack_name(const struct names *slots, const struct names *classes, uint32_t slot,
                     struct buffer *out)
{
    struct text name = names_get(slots, slot);
    if (text_is_utf8(name)) {
        pack_text(out, name);
        return;
    }
    struct buffer spelt = {0};
    spell_out(name, classes, &spelt);
    while (!spelt.failed && names_find(slots, buffer_text(&spelt)) != NO_NAME)
        buffer_append(&spelt, "'", 1);
    pack_text(out, buffer_text(&spelt));
    out->failed |= spelt.failed;
    buffer_free(&spelt);
}
