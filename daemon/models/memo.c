#include "daemon/models/memo.h"

void memo_write(struct text name, const struct model *model, struct buffer *out)
{
    struct text key = routes_key_of(name, model->wiring);
    buffer_append(out, key.bytes, key.size);
}

bool memo_heed(struct registry *registry, struct text name, struct text memo)
{
    return routes_set(&registry->routes, name, memo);
}
