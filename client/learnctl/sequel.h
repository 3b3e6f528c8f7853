/* The commands that make the daemon learn what `try` has just tried. */
#pragma once

#include "client/learnctl/invocation.h"

/* `option` is an OPTION=VALUE word, or NULL for the default. */
void sequel_print(const struct invocation *given, bool classifies, bool sparse, const char *option);
