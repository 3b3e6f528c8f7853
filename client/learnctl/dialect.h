/* The flags that say how a file is written. */
#pragma once

#include "client/learnctl/commands.h"

/* Any other flag is left alone. */
bool dialect_take_flag(struct invocation *given, enum flag flag, const char *word,
                       struct error *error);

/* To stdout: those that were given, each after a space. */
void dialect_print_flags(const struct invocation *given);
