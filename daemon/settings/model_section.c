#include "daemon/settings/model_section.h"

#include "daemon/models/names.h"
#include "daemon/settings/option_line.h"
#include "daemon/settings/settings.h"
#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

static bool check_name(const char *name, struct error *error)
{
    if (name_check(text_of(name), "a model", LIMIT_MODEL_NAME_BYTES, error))
        return true;
    error->code = ERROR_BAD_OPTION;
    return false;
}

bool model_section_begin(struct model_section *section, const char *name, unsigned line,
                         struct error *error)
{
    const struct declaration *earlier = declarations_find(*section->all, name);
    if (earlier)
        return MISTAKE(error, "that model already has a section, on line %u", earlier->line);
    if (!check_name(name, error))
        return false;
    section->declaration = declarations_add(section->all, name);
    if (!section->declaration)
        return FAIL_MEMORY(error);
    section->declaration->line = line;
    return true;
}

/* 0 if it is not given. */
static unsigned line_of(const struct model_section *section, struct text key)
{
    for (size_t i = 0; i < section->declaration->count; i++)
        if (text_is(key, section->given[i].key))
            return section->given[i].line;
    return 0;
}

static bool take_value(struct declaration *declaration, const char *key, const char *value,
                       struct error *error)
{
    if (strcmp(key, "start_from") != 0)
        return option_line_pack(key, value, &declaration->pairs, error);
    pack_string(&declaration->pairs, key);
    pack_string(&declaration->pairs, value);
    snprintf(declaration->seed, sizeof declaration->seed, "%s", value);
    return check_name(value, error);
}

static void add_word(struct buffer *words, const char *key, const char *value)
{
    buffer_append(words, " ", 1);
    buffer_append(words, key, strlen(key));
    buffer_append(words, "=", 1);
    shell_quote(words, value);
}

bool model_section_set(struct model_section *section, const char *key, const char *value,
                       unsigned line, struct error *error)
{
    struct declaration *declaration = section->declaration;
    unsigned earlier = line_of(section, text_of(key));
    if (earlier)
        return MISTAKE(error, "%s is already set on line %u", key, earlier);
    if (declaration->count == COUNT_OF(section->given))
        return MISTAKE(error, "there are too many options");
    if (!take_value(declaration, key, value, error))
        return false;
    snprintf(section->given[declaration->count].key, sizeof section->given->key, "%s", key);
    section->given[declaration->count++].line = line;
    add_word(&declaration->words, key, value);
    return !(declaration->words.failed || declaration->pairs.failed) || FAIL_MEMORY(error);
}

/* Only checks them, since they change what the seed will bring. */
static bool check_beside_seed(const msgpack_object *map, struct error *error)
{
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        struct text key = value_text(&map->via.map.ptr[i].key);
        if (!text_is(key, "start_from") && !recipe_is_wiring(&map->via.map.ptr[i].key))
            return MISTAKE(error, "%.*s cannot go with start_from, which brings that model's own",
                           (int)key.size, key.bytes);
    }
    return recipe_check_wires(map, error);
}

static bool parse_map(struct text packed, struct declaration *declaration, struct error *error)
{
    msgpack_zone zone;
    msgpack_object map;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        return FAIL_MEMORY(error);
    bool good = frame_decode(&packed, &zone, &map, error) &&
                (declaration->seed[0] ? check_beside_seed(&map, error)
                                      : recipe_parse(&declaration->recipe, &map, error));
    msgpack_zone_destroy(&zone);
    return good;
}

static bool parse_options(struct declaration *declaration, struct error *error)
{
    struct buffer map = {0};
    pack_map(&map, declaration->count);
    buffer_append(&map, declaration->pairs.bytes, declaration->pairs.size);
    bool good = map.failed ? FAIL_MEMORY(error) : parse_map(buffer_text(&map), declaration, error);
    buffer_free(&map);
    return good;
}

bool model_section_end(struct model_section *section, unsigned *line, struct error *error)
{
    struct declaration *declaration = section->declaration;
    if (!declaration || parse_options(declaration, error)) {
        section->declaration = NULL;
        return true;
    }
    /* The parser starts a complaint with the name of the option at fault. */
    unsigned at = line_of(section, (struct text){error->message, strcspn(error->message, " ")});
    *line = at ? at : declaration->line;
    return false;
}

bool model_sections_check_order(const struct declaration *all, unsigned *line, struct error *error)
{
    for (const struct declaration *each = all; each; each = each->hh.next) {
        const struct declaration *seed = declarations_find(all, each->seed);
        if (seed && seed->line >= each->line) {
            *line = each->line;
            return MISTAKE(error, "it starts from %s, whose section must come before its own",
                           QUOTE(text_of(seed->name)));
        }
    }
    return true;
}
