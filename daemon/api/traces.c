#include "daemon/api/traces.h"

#include <stdlib.h>
#include <utlist.h>

enum { FEWEST_TRACES = 8, MOST_TRACES = 256, SHARE_OF_MEMORY = 64, SHARE_VIEWED = 4 };

/* A fleet that sends a row at a time would have its traces displace one another before any had
 * something to show. So only a batch displaces a trace that is in use. */
enum { ROWS_TO_DISPLACE = 100, IDLE_MS = 3600 * 1000 };

struct traced {
    UT_hash_handle hh;
    struct trace_line *line;
    struct traced *prev, *next;
    int64_t used;
    char name[LIMIT_MODEL_NAME_BYTES];
    struct trace trace;
};

void traces_limit(struct traces *traces, size_t most_memory)
{
    size_t fit = most_memory / SHARE_OF_MEMORY / sizeof(struct traced);
    traces->most = fit < FEWEST_TRACES ? FEWEST_TRACES : fit > MOST_TRACES ? MOST_TRACES : fit;
}

static void leave_line(struct traced *traced)
{
    DL_DELETE(traced->line->head, traced);
    traced->line->count--;
}

static void join_line(struct traced *traced, struct trace_line *line)
{
    DL_APPEND(line->head, traced);
    line->count++;
    traced->line = line;
}

static void move_to_end(struct traced *traced, struct trace_line *line)
{
    leave_line(traced);
    join_line(traced, line);
}

/* The registry has hashed the name already. */
static struct traced *find(const struct traces *traces, const struct entry *entry)
{
    struct traced *traced;
    HASH_FIND_BYHASHVALUE(hh, traces->by_name, entry->name, entry->hh.keylen, entry->hh.hashv,
                          traced);
    if (traced && !trace_follows(&traced->trace, entry->model))
        trace_start(&traced->trace, entry->model);
    return traced;
}

static bool is_full(const struct traces *traces)
{
    return traces->taught.count + traces->viewed.count >= traces->most;
}

static struct traced *displace(struct traces *traces)
{
    struct traced *oldest = traces->taught.head;
    leave_line(oldest);
    HASH_DEL(traces->by_name, oldest);
    return oldest;
}

static struct traced *add(struct traces *traces, const struct entry *entry)
{
    struct traced *traced = is_full(traces) ? displace(traces) : heap_new(sizeof *traced);
    if (!traced)
        return NULL;
    memcpy(traced->name, entry->name, entry->hh.keylen);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, traces->by_name, traced->name, entry->hh.keylen,
                                entry->hh.hashv, traced);
    if (!traced->hh.tbl) {
        heap_free(traced);
        return NULL;
    }
    join_line(traced, &traces->taught);
    trace_start(&traced->trace, entry->model);
    return traced;
}

struct trace *traces_teach(struct traces *traces, const struct entry *entry, uint32_t rows,
                           int64_t time)
{
    struct traced *traced = find(traces, entry);
    if (!traced && (rows >= ROWS_TO_DISPLACE || !is_full(traces) ||
                    llabs(time - traces->taught.head->used) >= IDLE_MS))
        traced = add(traces, entry);
    if (!traced)
        return NULL;
    if (traced->line == &traces->taught && traced->next)
        move_to_end(traced, &traces->taught);
    traced->used = time;
    return &traced->trace;
}

struct trace *traces_view(struct traces *traces, const struct entry *entry, int64_t time)
{
    struct traced *traced = find(traces, entry);
    if (!traced && !(traced = add(traces, entry)))
        return NULL;
    move_to_end(traced, &traces->viewed);
    traced->used = time;
    if (traces->viewed.count > traces->most / SHARE_VIEWED)
        move_to_end(traces->viewed.head, &traces->taught);
    trace_catch_up(&traced->trace, entry->model);
    return &traced->trace;
}

void traces_free(struct traces *traces)
{
    TABLE_FREE(traces->by_name, heap_free);
}
