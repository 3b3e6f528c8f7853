/* Makes a sample of a flat record, as a model's wiring says. */
#pragma once

#include "daemon/learn/wiring.h"
#include "proto/buffer.h"

/* It points into the record. It starts as zero, and serves one record after another. */
struct split {
    msgpack_object row;
    struct buffer pairs; /* of the row */
    char timestamp[12];  /* as MessagePack has one */
};

struct spelt {
    char bytes[24];
};

/* The device that the field `key` names by a string or a whole number; or else an empty text. */
struct text split_device(const msgpack_object_map *record, struct text key, struct spelt *room);

/* NULL if the record lacks its target. */
const msgpack_object *split_label(const struct wiring *wiring, const msgpack_object_map *record);

/* Whether the field of this name is a feature, and whether a condition tests it. */
bool split_is_feature(const struct wiring *wiring, const msgpack_object *name);
bool split_is_tested(const struct wiring *wiring, const msgpack_object *name);

/* Whether the record meets every condition. `label` stands for its target. */
bool split_passes(const struct wiring *wiring, const msgpack_object_map *record,
                  const msgpack_object *label);

/* `time` is in nanoseconds since 1970, or NULL. False if memory ran out. */
bool split_row(struct split *split, const struct wiring *wiring, const msgpack_object_map *record,
               const int64_t *time);
