/* What it takes to send a flat record to its models, known without loading any of them. */
#pragma once

#include "daemon/learn/table.h"
#include "daemon/learn/wiring.h"

struct record_route {
    UT_hash_handle hh;
    const char *key; /* follows the name */
    char name[];     /* of a template */
};

struct routes {
    struct record_route *by_name;
};

/* The key by which a model of this name takes records in, or an empty text. */
struct text routes_key_of(struct text name, const struct wiring *wiring);

/* An empty key removes the route. False if memory ran out, and then nothing has changed. */
bool routes_set(struct routes *routes, struct text name, struct text key);

const struct record_route *routes_find(const struct routes *routes, struct text name);
void routes_free(struct routes *routes);
