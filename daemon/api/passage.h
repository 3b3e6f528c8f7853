/* One flat record on its way through a model: sifted, joined, learnt and watched. */
#pragma once

#include "daemon/api/call.h"

struct passage {
    struct call *call;
    struct model *model;
    const msgpack_object_map *fields;
    const msgpack_object *label, *time; /* NULL if it has none */
    struct text device;
    uint32_t learned;
    bool answers, is_duplicate, has_changed, starved;
};

/* False, with the call's error, if the record is refused. If it `answers`, the prediction is left
 * in the batch's list of them. */
bool passage_take(struct passage *passage);
