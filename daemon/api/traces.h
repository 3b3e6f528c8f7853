/* The few models that have a trace, however many there are: those last looked at, and some of those
 * last taught. A trace outlasts its model's stay in memory. */
#pragma once

#include "daemon/api/trace.h"
#include "daemon/models/registry.h"

/* Least lately used first. */
struct trace_line {
    struct traced *head;
    size_t count;
};

struct traces {
    struct traced *by_name;
    struct trace_line taught, viewed;
    size_t most;
};

/* Fits their number to the daemon's limit on memory. */
void traces_limit(struct traces *traces, size_t most_memory);

/* For a model that is about to be taught a batch of that many rows. NULL if it gets no trace. */
struct trace *traces_teach(struct traces *traces, const struct entry *entry, uint32_t rows,
                           int64_t time);

/* Learning elsewhere will not displace this one. NULL if memory ran out. */
struct trace *traces_view(struct traces *traces, const struct entry *entry, int64_t time);

void traces_free(struct traces *traces);
