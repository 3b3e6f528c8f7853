/* jansson's memory, which is many times the size of its text. It is taken in large blocks that
 * heap_used counts, and given back all at once. Each thread may have one arena open. */
#pragma once

#include "proto/errors.h"
#include "proto/text.h"

#include <jansson.h>

/* It grows only while heap_used stays within `most_memory`. */
void arena_open(size_t most_memory);

/* Every value made since arena_open is gone. */
void arena_close(void);

/* False, with the reason, if anything was refused. */
bool arena_check(struct error *error);

/* json_loadb, but safe when memory is refused. */
json_t *arena_load(struct text json, size_t flags, json_error_t *fault);
