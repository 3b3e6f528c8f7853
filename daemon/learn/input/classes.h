/* Numbers a classifier's labels in order of arrival, and keeps each in the caller's own type. */
#pragma once

#include "daemon/learn/input/names.h"
#include "proto/errors.h"

#include <msgpack.h>

/* `class` is NO_NAME if the label is good but new. */
bool classes_find(const struct names *classes, const msgpack_object *label, uint32_t *class,
                  struct error *error);

/* For a label that classes_find took and did not find. False if memory ran out. */
bool classes_add(struct names *classes, const msgpack_object *label);

/* Writes the label as it came. */
void classes_pack(const struct names *classes, uint32_t class, struct buffer *out);

/* The label as text, which may be written in `spare`; empty if there is no such class. */
struct text classes_spell(const struct names *classes, uint32_t class, char spare[32]);

/* Orders labels as people do: false before true, 0 before 1, "no" before "yes". */
bool classes_before(const struct names *classes, uint32_t a, uint32_t b);

void classes_archive(struct names *classes, uint32_t most, struct archive *archive);
