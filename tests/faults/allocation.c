/* Allocations that fail on demand. The linker sends those of the daemon and of msgpack-c here, and
 * SQLite and libuv are asked to. */
#include "tests/faults/plan.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <uv.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");

void *faulty_malloc(size_t size) __asm__("__wrap_malloc");
void *faulty_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *faulty_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void *faulty_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");

static sqlite3_mem_methods sqlite_heap;

static bool refused(void)
{
    if (!fault_strikes(FAULT_ALLOCATION))
        return false;
    errno = ENOMEM;
    return true;
}

void *faulty_malloc(size_t size)
{
    return refused() ? NULL : real_malloc(size);
}

void *faulty_calloc(size_t count, size_t size)
{
    return refused() ? NULL : real_calloc(count, size);
}

void *faulty_realloc(void *block, size_t size)
{
    return refused() ? NULL : real_realloc(block, size);
}

void *faulty_aligned_alloc(size_t alignment, size_t size)
{
    return refused() ? NULL : real_aligned_alloc(alignment, size);
}

static void *sqlite_malloc(int size)
{
    return refused() ? NULL : sqlite_heap.xMalloc(size);
}

static void *sqlite_realloc(void *block, int size)
{
    return refused() ? NULL : sqlite_heap.xRealloc(block, size);
}

void allocation_install(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_heap);
    sqlite3_mem_methods faulty = sqlite_heap;
    faulty.xMalloc = sqlite_malloc;
    faulty.xRealloc = sqlite_realloc;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
    /* libuv aborts if it cannot grow its table of descriptors, so its realloc is spared. */
    uv_replace_allocator(faulty_malloc, real_realloc, faulty_calloc, free);
}
