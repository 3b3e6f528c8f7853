/* A line of a [model] section, as an entry of the map that `create` takes. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

/* Packs the key and its value, in which commas make a list. It fails only for a word that the
 * options' parser does not know, and names the likely one. */
bool option_line_pack(const char *key, const char *value, struct buffer *out, struct error *error);
