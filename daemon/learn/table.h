/* uthash, set to report a failed allocation instead of exiting. */
#pragma once

#include "proto/heap.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) heap_new(size)
#define uthash_free(block, size) heap_free(block)
#include <uthash.h>

/* Empties a table whose handle is `hh`, and calls `release` on each item. */
#define TABLE_FREE(head, release)              \
    do {                                       \
        __typeof__(head) item = (head), after; \
        HASH_CLEAR(hh, head);                  \
        for (; item; item = after) {           \
            after = item->hh.next;             \
            release(item);                     \
        }                                      \
    } while (0)
