/* The user's token. It never comes from an argument, and no message shows it. */
#pragma once

#include "proto/errors.h"

enum { TOKEN_SIZE = 1024 };

/* From the file if there is one, or else from $LEARND_TOKEN; empty if there is neither. */
bool token_read(const char *path, char token[TOKEN_SIZE], struct error *error);
