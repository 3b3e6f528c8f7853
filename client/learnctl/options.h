/* A model's options, as OPTION=VALUE words. */
#pragma once

#include "client/learnctl/session.h"

/* Starts the command's request, with its operands as options. */
void options_begin_request(struct session *session);

/* One line, in the form that `create` takes. */
void options_print(const msgpack_object *options);
