#include "daemon/models/routes.h"

#include "daemon/models/names.h"

struct text routes_key_of(struct text name, const struct wiring *wiring)
{
    return name_is_template(name) ? wiring->key : (struct text){0};
}

static struct record_route *find(const struct routes *routes, struct text name)
{
    struct record_route *route;
    HASH_FIND(hh, routes->by_name, name.bytes, (unsigned)name.size, route);
    return route;
}

const struct record_route *routes_find(const struct routes *routes, struct text name)
{
    return find(routes, name);
}

static bool add(struct routes *routes, struct text name, struct text key)
{
    struct record_route *route = heap_zeroed(sizeof *route + name.size + key.size + 2);
    if (!route)
        return false;
    memcpy(route->name, name.bytes, name.size);
    route->key = memcpy(route->name + name.size + 1, key.bytes, key.size);
    HASH_ADD_KEYPTR(hh, routes->by_name, route->name, (unsigned)name.size, route);
    if (route->hh.tbl)
        return true;
    heap_free(route);
    return false;
}

bool routes_set(struct routes *routes, struct text name, struct text key)
{
    struct record_route *old = find(routes, name);
    if (key.size > 0 && !add(routes, name, key))
        return false;
    if (old)
        HASH_DEL(routes->by_name, old); /* NOLINT(clang-analyzer-*): it cannot follow the links */
    heap_free(old);
    return true;
}

void routes_free(struct routes *routes)
{
    TABLE_FREE(routes->by_name, heap_free);
}
