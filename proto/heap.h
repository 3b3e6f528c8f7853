/* malloc and its kin, with a count of the bytes in use, which the limit on memory is held against.
 * What these give is returned with heap_free. */
#pragma once

#include <stddef.h>

void *heap_new(size_t size);
void *heap_zeroed(size_t size);
void *heap_aligned(size_t alignment, size_t size);
void *heap_resize(void *block, size_t size);
void heap_free(void *block);

size_t heap_used(void);

/* From now on heap_aligned, which is what a model's tables are made of, gives no large block that
 * would take the count past this. Other blocks are never refused: saving a model needs them. */
void heap_cap_tables(size_t most);
