/* The options that fit a model into its surroundings. None bears on what it has learnt, so they can
 * be changed at any time, and they stay with the model's name when it is restored or replaced. */
#pragma once

#include "proto/text.h"

#include <msgpack.h>

/* A text that was not given is empty, and such a number is NaN. Times are in seconds. */
struct wiring {
    struct text target, key;
    struct text stream, features, when; /* lists; see wiring_next */
    struct text default_label;          /* see wiring_label */
    bool calendar;
    double window, lookback;
    double alarm, alarm_after;
    double cutoff;
};

extern const struct wiring no_wiring;

/* Takes the first item off a list, in which each ends in a NUL. False if there is none. */
static inline bool wiring_next(struct text *list, struct text *item)
{
    if (list->size == 0)
        return false;
    *item = text_of(list->bytes);
    *list = (struct text){list->bytes + item->size + 1, list->size - item->size - 1};
    return true;
}

static inline bool wiring_lists(struct text list, struct text name)
{
    for (struct text item; wiring_next(&list, &item);)
        if (text_equal(item, name))
            return true;
    return false;
}

/* A label is kept as its type, and then its text or its eight bytes. Nil if there is none. */
static inline msgpack_object wiring_label(struct text kept)
{
    msgpack_object label = {kept.size ? (msgpack_object_type)kept.bytes[0] : MSGPACK_OBJECT_NIL,
                            .via.u64 = 0};
    if (label.type == MSGPACK_OBJECT_STR)
        label.via.str = (msgpack_object_str){(uint32_t)kept.size - 1, kept.bytes + 1};
    else if (kept.size > 0)
        memcpy(&label.via.u64, kept.bytes + 1, sizeof label.via.u64);
    return label;
}
