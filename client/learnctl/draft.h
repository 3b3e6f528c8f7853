/* A private file that appears whole or not at all: it is written under another name, synced, and
 * renamed. Until then, whatever is at its path stays as it is. There is one draft at a time. */
#pragma once

#include "proto/errors.h"
#include "proto/text.h"

#include <limits.h>

struct draft {
    char path[PATH_MAX];
    int descriptor;
};

/* Close it only if this succeeds. */
bool draft_open(struct draft *draft, const char *path, struct error *error);
bool draft_write(struct draft *draft, uint64_t offset, struct text bytes, struct error *error);

/* Puts the first `size` bytes in place. */
bool draft_publish(struct draft *draft, uint64_t size, struct error *error);

/* Removes it, unless it was published. */
void draft_close(struct draft *draft);
