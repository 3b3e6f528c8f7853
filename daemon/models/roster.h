/* Which models exist, in memory or not, at about 16 bytes each. It keeps only a 64-bit hash of each
 * name, under a random seed. Two names that collide are held as two. */
#pragma once

#include "proto/text.h"

#include <stdint.h>

struct roster {
    uint64_t seed;
    uint64_t *slots; /* zero where free; a hash is at its home, or in the run that follows */
    size_t count, capacity;
};

bool roster_has(const struct roster *roster, struct text name);

/* False if memory ran out. */
bool roster_add(struct roster *roster, struct text name);

/* Only for a name that it has. */
void roster_remove(struct roster *roster, struct text name);

void roster_free(struct roster *roster);
