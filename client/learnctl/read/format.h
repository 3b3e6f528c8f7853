/* Tells a file's format from its first lines, since a pipe has no name to go by. */
#pragma once

#include "client/learnctl/read/source.h"

/* Waits for a line, and sets `source->format`. Says what a file is if it cannot be read. */
bool format_find(struct source *source, const struct invocation *given, struct error *error);
