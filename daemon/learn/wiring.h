/* The options that fit a model into its surroundings. None bears on what it has learnt, so they can
 * be changed at any time, and they stay with the model's name when it is restored or replaced. */
#pragma once

#include "proto/text.h"

/* A text is empty if it was not given. */
struct wiring {
    struct text target, key;
    bool calendar;
};

extern const struct wiring no_wiring;
