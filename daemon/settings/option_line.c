#include "daemon/settings/option_line.h"

#include "daemon/learn/recipe.h"
#include "daemon/settings/settings.h"
#include "daemon/settings/spelling.h"
#include "proto/pack.h"
#include "proto/value.h"

#include <stdlib.h>

/* The item ends at a comma, a blank or the end of its string, where strtod stops too. */
static msgpack_object read_item(struct text item)
{
    char *end;
    double number = strtod(item.bytes, &end);
    if (item.size > 0 && end == item.bytes + item.size)
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
    if (text_is(item, "true") || text_is(item, "false"))
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = text_is(item, "true")};
    return value_of_text(item);
}

static struct text next_item(const char **list)
{
    struct text item = {*list + strspn(*list, " \t"), 0};
    item.size = strcspn(item.bytes, ",");
    *list = item.bytes + item.size + 1;
    while (item.size > 0 && strchr(" \t", item.bytes[item.size - 1]))
        item.size--;
    return item;
}

/* The parser ends such a complaint with the words that it would take. This cuts them apart. */
static const char *likely_word(struct spelling spelling, char *complaint)
{
    for (char *rest = strrchr(complaint, ':') + 1, *word; (word = strsep(&rest, ", "));)
        if (*word)
            spelling_offer(&spelling, word);
    return spelling.likely;
}

/* A key that is like none of ours is not quoted, since it may be a secret. */
static bool unknown_option(const char *key, struct error complaint, struct error *error)
{
    struct spelling spelling = {.typed = text_of(key)};
    error_set(error, ERROR_BAD_OPTION, "a model has no such option; there are: start_from,%s",
              strrchr(complaint.message, ':') + 1);
    spelling_offer(&spelling, "start_from");
    const char *likely = likely_word(spelling, complaint.message);
    return likely &&
           MISTAKE(error, "there is no option %s; did you mean %s?", QUOTE(spelling.typed), likely);
}

static bool unknown_choice(const char *key, struct text item, struct error complaint,
                           struct error *error)
{
    *error = complaint;
    const char *likely = likely_word((struct spelling){.typed = item}, complaint.message);
    return likely &&
           MISTAKE(error, "there is no %s %s; did you mean %s?", key, QUOTE(item), likely);
}

/* Any other complaint may come of the options left out here, and waits until all are known. */
static bool check_words(const char *key, struct text item, struct error *error)
{
    msgpack_object_kv pair = {value_of_text(text_of(key)), value_of_text(item)};
    msgpack_object map = {MSGPACK_OBJECT_MAP, .via.map = {1, &pair}};
    struct recipe recipe;
    struct error complaint;
    if (recipe_parse(&recipe, &map, &complaint))
        return true;
    if (complaint.code == ERROR_UNKNOWN_KEY)
        return unknown_option(key, complaint, error);
    return !strstr(complaint.message, "must be one of:") ||
           unknown_choice(key, item, complaint, error);
}

bool option_line_pack(const char *key, const char *value, struct buffer *out, struct error *error)
{
    size_t count = 1 + text_count(text_of(value), ',');
    msgpack_object name = value_of_string(key);
    pack_string(out, key);
    if (!*value && recipe_is_wiring(&name)) {
        pack_nil(out);
        return true;
    }
    if (recipe_takes_text(text_of(key))) {
        pack_string(out, value);
        return true;
    }
    if (count > 1)
        pack_array(out, count);
    while (count-- > 0) {
        struct text item = next_item(&value);
        msgpack_object typed = read_item(item);
        if (!check_words(key, item, error))
            return false;
        pack_value(out, &typed);
    }
    return true;
}
