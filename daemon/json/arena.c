#include "daemon/json/arena.h"

#include "proto/heap.h"

#include <setjmp.h>
#include <stdalign.h>
#include <uv.h>

enum { FIRST_BLOCK = 8 << 10, LONGEST_STRIDE = 1 << 20, MOST_BYTES = 1 << 30 };

struct block {
    struct block *earlier;
    char bytes[];
};

static _Thread_local struct {
    struct block *latest;
    char *next;
    size_t left, total, most_memory;
    enum { GRANTED, TOO_LARGE, PAST_LIMIT, EXHAUSTED } verdict;
    jmp_buf *escape;
} arena;

static bool grow(size_t needed)
{
    size_t stride = arena.total < LONGEST_STRIDE ? FIRST_BLOCK + arena.total : LONGEST_STRIDE;
    size_t size = needed > stride ? needed : stride;
    struct block *block = NULL;
    if (arena.total + size > MOST_BYTES)
        arena.verdict = TOO_LARGE;
    else if (heap_used() + size > arena.most_memory)
        arena.verdict = PAST_LIMIT;
    else if (!(block = heap_new(sizeof *block + size)))
        arena.verdict = EXHAUSTED;
    if (!block)
        return false;
    block->earlier = arena.latest;
    arena.latest = block;
    arena.next = block->bytes;
    arena.left = size;
    arena.total += size;
    return true;
}

static void *allocate(size_t size)
{
    size = (size + alignof(double) - 1) / alignof(double) * alignof(double);
    if (size > arena.left && !grow(size)) {
        if (arena.escape)
            longjmp(*arena.escape, 1);
        return NULL;
    }
    arena.left -= size;
    arena.next += size;
    return arena.next - size;
}

static void keep(void *unwanted)
{
    (void)unwanted;
}

static void install(void)
{
    json_set_alloc_funcs(allocate, keep);
}

void arena_open(size_t most_memory)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, install);
    arena.most_memory = most_memory;
}

void arena_close(void)
{
    for (struct block *block = arena.latest, *earlier; block; block = earlier) {
        earlier = block->earlier;
        heap_free(block);
    }
    memset(&arena, 0, sizeof arena);
}

bool arena_check(struct error *error)
{
    if (arena.verdict == TOO_LARGE)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "JSON may take %d MiB of memory; use smaller batches, or packed ones",
                    MOST_BYTES >> 20);
    if (arena.verdict == PAST_LIMIT)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the JSON does not fit under max_memory, which is %zu MiB; use smaller "
                    "batches, or raise it",
                    arena.most_memory >> 20);
    return arena.verdict == GRANTED || FAIL_MEMORY(error);
}

/* jansson's lexer goes on as if nothing had happened when its buffer cannot grow, and then reads
 * past its end. All that it holds is in the arena, so it is simply left there. */
json_t *arena_load(struct text json, size_t flags, json_error_t *fault)
{
    jmp_buf escape;
    json_t *volatile value = NULL;
    arena.escape = &escape;
    if (setjmp(escape) == 0)
        value = json_loadb(json.bytes, json.size, flags, fault);
    arena.escape = NULL;
    return value;
}
