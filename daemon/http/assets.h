/* The dashboard's files, which are built into the program. */
#pragma once

#include "proto/text.h"

struct asset {
    const char *path, *type;
    struct text bytes;
};

/* NULL if there is none at that path. "/" is the page. */
const struct asset *asset_find(const char *path);
