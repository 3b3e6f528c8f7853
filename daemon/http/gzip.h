/* Expands a compressed body, on any thread. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

/* Puts the expansion in its place. That may be as long as any body, within `most_memory`. */
bool gzip_expand(struct buffer *body, size_t most_memory, struct error *error);
