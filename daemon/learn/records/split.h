/* Makes a sample of a flat record, as a model's wiring says. */
#pragma once

#include "daemon/learn/wiring.h"
#include "proto/buffer.h"

#include <msgpack.h>

/* It points into the record. It starts as zero, and serves one record after another. */
struct split {
    msgpack_object row;
    const msgpack_object *label; /* NULL if the record lacks its target */
    struct buffer pairs;         /* of the row */
    char timestamp[12];          /* as MessagePack has one */
};

/* `time` is in nanoseconds since 1970, or NULL. False if memory ran out. */
bool split_record(struct split *split, const struct wiring *wiring,
                  const msgpack_object_map *record, const int64_t *time);
