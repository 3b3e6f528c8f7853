/* All that `create` takes. One table in recipe.c parses, checks, compares and prints it. */
#pragma once

#include "daemon/learn/option.h"
#include "daemon/learn/wiring.h"

/* Its texts lie in its own room, or in the wiring that it was made from. So it must not be moved.
 */
struct recipe {
    struct options options;
    struct wiring wiring;
    struct option_room room;
};

bool recipe_parse(struct recipe *recipe, const msgpack_object *map, struct error *error);

/* Changes the wiring as `map` says, in which nil stands for the default. */
bool recipe_rewire(struct recipe *recipe, const msgpack_object *map, struct error *error);

/* Checks each value of the wiring by itself, for when the rest of the recipe is not yet known. */
bool recipe_check_wires(const msgpack_object *map, struct error *error);

/* Whether this key of a map is an option of the wiring. */
bool recipe_is_wiring(const msgpack_object *key);

/* Whether what a person types for this option is text, whatever it looks like, commas and all. */
bool recipe_takes_text(struct text name);

/* Writes the map of those in force; parsing it gives the same. */
void recipe_pack(const struct options *options, const struct wiring *wiring, struct buffer *out);

/* The name of the first option in which the two differ, or NULL. */
const char *options_difference(const struct options *a, const struct options *b);
const char *wiring_difference(const struct wiring *a, const struct wiring *b);

/* A copy with its texts, in one block. It is &no_wiring if it is like that, and NULL if memory ran
 * out. */
const struct wiring *wiring_copy(const struct wiring *wiring);
void wiring_free(const struct wiring *wiring);
