#include "client/learnctl/json.h"

#include "client/learnctl/show.h"

#include <stdlib.h>
#include <unistd.h>

json_t *json_from_reply(const msgpack_object *value)
{
    return needed(json_from_value(value));
}

void json_write(json_t *value)
{
    /* JSON itself lets through controls beyond ASCII, which a terminal may obey. */
    size_t escapes = isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0;
    char *line = needed(json_dumps(value, JSON_ENCODE_ANY | escapes));
    fputs(line, stdout);
    free(line);
    json_decref(value);
}

void json_print(json_t *value)
{
    json_write(value);
    putchar('\n');
}
