/* A binary heap with the least key on top, whose items can also leave from the middle. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct priority {
    uint64_t key;
    uint32_t *place; /* a field of the item, which is kept at its index */
};

struct priorities {
    struct priority *items;
    uint32_t count, capacity;
};

/* Makes room for one more. False if memory ran out. */
bool priorities_reserve(struct priorities *order);

void priorities_add(struct priorities *order, struct priority item);
void priorities_remove(struct priorities *order, uint32_t place);
void priorities_free(struct priorities *order);
