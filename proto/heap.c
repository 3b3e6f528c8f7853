#include "proto/heap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { LARGE_BLOCK = 1 << 20 };

static atomic_size_t used, table_cap = SIZE_MAX;

static void *counted(void *block, size_t size_before)
{
    if (block)
        atomic_fetch_add_explicit(&used, malloc_usable_size(block) - size_before,
                                  memory_order_relaxed);
    return block;
}

void *heap_new(size_t size)
{
    return counted(malloc(size), 0);
}

void *heap_zeroed(size_t size)
{
    return counted(calloc(1, size), 0);
}

void *heap_aligned(size_t alignment, size_t size)
{
    if (size >= LARGE_BLOCK && heap_used() + size > table_cap)
        return NULL;
    return counted(aligned_alloc(alignment, size), 0);
}

void *heap_resize(void *block, size_t size)
{
    size_t size_before = malloc_usable_size(block);
    return counted(realloc(block, size), size_before);
}

void heap_free(void *block)
{
    if (block)
        atomic_fetch_sub_explicit(&used, malloc_usable_size(block), memory_order_relaxed);
    free(block);
}

size_t heap_used(void)
{
    return atomic_load_explicit(&used, memory_order_relaxed);
}

void heap_cap_tables(size_t most)
{
    table_cap = most;
}
