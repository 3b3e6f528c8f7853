#include "daemon/models/names.h"

bool name_check(struct text name, const char *owner, size_t most, struct error *error)
{
    if (name.size == 0 || name.size > most)
        return FAIL(error, name.size ? ERROR_LIMIT_EXCEEDED : ERROR_BAD_REQUEST,
                    "%s's name is 1 to %zu bytes long", owner, most);
    return text_is_printable(name) ||
           FAIL(error, ERROR_BAD_REQUEST, "the name %s must be UTF-8 without control characters",
                QUOTE(name));
}
