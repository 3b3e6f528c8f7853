#include "daemon/models/routes.h"

#include "daemon/models/names.h"

bool routes_are_needed(struct text name, const struct wiring *wiring)
{
    return wiring->stream.size > 0 || (name_is_template(name) && wiring->key.size > 0);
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

static struct text place(char *at, struct text text)
{
    return (struct text){text.size ? memcpy(at, text.bytes, text.size) : at, text.size};
}

static bool add(struct routes *routes, struct text name, const struct wiring *wiring)
{
    struct record_route *route =
        heap_zeroed(sizeof *route + name.size + 1 + wiring->key.size + wiring->stream.size);
    if (!route)
        return false;
    place(route->name, name);
    route->key = place(route->name + name.size + 1, wiring->key);
    route->streams = place(route->name + name.size + 1 + route->key.size, wiring->stream);
    HASH_ADD_KEYPTR(hh, routes->by_name, route->name, (unsigned)name.size, route);
    if (route->hh.tbl)
        return true;
    heap_free(route);
    return false;
}

bool routes_set(struct routes *routes, struct text name, const struct wiring *wiring)
{
    struct record_route *old = find(routes, name);
    if (routes_are_needed(name, wiring) && !add(routes, name, wiring))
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
