/* What it takes to send a flat record to its models, known without loading any of them. */
#pragma once

#include "daemon/learn/table.h"
#include "daemon/learn/wiring.h"

struct record_route {
    UT_hash_handle hh;
    struct text key, streams; /* as in the wiring; they follow the name */
    char name[];
};

struct routes {
    struct record_route *by_name;
};

/* Whether records come to a model of this name in any other way than by that name. */
bool routes_are_needed(struct text name, const struct wiring *wiring);

/* Adds, replaces or removes its route. False if memory ran out, and then nothing has changed. */
bool routes_set(struct routes *routes, struct text name, const struct wiring *wiring);

const struct record_route *routes_find(const struct routes *routes, struct text name);
void routes_free(struct routes *routes);
