/* One sample as a client sent it, and the row that the encoder makes of it. */
#pragma once

#include "daemon/learn/row.h"

#include <msgpack.h>

/* The parts of a prediction that take extra work. */
enum detail { DETAIL_INTERVAL = 1, DETAIL_NOVELTY = 2, DETAIL_ALL = 3 };

struct sample {
    const msgpack_object *x; /* a map or an array; with `packed`, the columns' count or names */
    const char *packed;      /* little-endian float32, one for each column */
    msgpack_object label;
    double weight;
    int64_t time;          /* of the call, in milliseconds since 1970 */
    const double *history; /* the labels before it; NULL for the model's latest */
    unsigned details;      /* those wanted; with any, also the surprise */

    double surprise; /* how unexpected its label was */
    struct row row;
    struct arrivals {
        size_t bytes; /* of their names */
        bool has_category;
    } arrivals;  /* the row's strangers */
    bool placed; /* `row` has the slots of these packed columns already */
};
