/* What may name a model, a template or a snapshot. */
#pragma once

#include "proto/errors.h"
#include "proto/text.h"

/* `owner` is such as "a model". */
bool name_check(struct text name, const char *owner, size_t most, struct error *error);

static inline bool name_is_template(struct text name)
{
    return name.size > 0 && name.bytes[name.size - 1] == '*';
}
