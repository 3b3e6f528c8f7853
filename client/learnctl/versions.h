#pragma once

#include "client/learnctl/session.h"

/* From the result of `restore` or `import`: the command that takes it back, if there is one. */
void versions_print_undo(const struct invocation *given, const msgpack_object *result);
