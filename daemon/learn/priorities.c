#include "daemon/learn/priorities.h"

#include "proto/heap.h"

enum { FIRST_CAPACITY = 8 };

bool priorities_reserve(struct priorities *order)
{
    if (order->count < order->capacity)
        return true;
    uint32_t capacity = order->capacity ? 2 * order->capacity : FIRST_CAPACITY;
    struct priority *items = heap_resize(order->items, capacity * sizeof *items);
    if (items)
        *order = (struct priorities){items, order->count, capacity};
    return items;
}

static void put(struct priorities *order, uint32_t place, struct priority item)
{
    order->items[place] = item;
    *item.place = place;
}

/* Moves a vacant place up or down to where `item` belongs. */
static void sift(struct priorities *order, uint32_t place, struct priority item)
{
    const struct priority *items = order->items;
    for (; place > 0 && item.key < items[(place - 1) / 2].key; place = (place - 1) / 2)
        put(order, place, items[(place - 1) / 2]);
    for (uint32_t child; (child = 2 * place + 1) < order->count; place = child) {
        child += child + 1 < order->count && items[child + 1].key < items[child].key;
        if (items[child].key >= item.key)
            break;
        put(order, place, items[child]);
    }
    put(order, place, item);
}

void priorities_add(struct priorities *order, struct priority item)
{
    sift(order, order->count++, item);
}

void priorities_remove(struct priorities *order, uint32_t place)
{
    if (place < --order->count)
        sift(order, place, order->items[order->count]);
    else if (order->count == 0 && order->capacity > FIRST_CAPACITY)
        priorities_free(order);
}

void priorities_free(struct priorities *order)
{
    heap_free(order->items);
    *order = (struct priorities){0};
}
