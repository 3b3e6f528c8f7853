/* What a template would make of the command's model, which does not exist yet. */
#pragma once

#include "client/learnctl/session.h"

struct prospect {
    const char *task;
    uint32_t quantiles; /* how many */
};

/* Makes nothing. Fails with no_such_model if no template covers the name. */
bool template_foresee(struct session *session, struct prospect *prospect);

/* The options of that template, or NULL: a token may cover a model and not its template. */
const msgpack_object *template_options(struct session *session);

static inline bool template_is_name(const char *name)
{
    return *name && name[strlen(name) - 1] == '*';
}
