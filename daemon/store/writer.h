/* The thread that commits, so that the event loop never waits for the disk. It takes one list of
 * changes at a time, and reports back on the loop. */
#pragma once

#include "daemon/store/database.h"

#include <uv.h>

struct writer {
    struct database *database;
    void (*on_done)(struct writer *writer);

    /* The thread's from writer_submit until on_done; the loop's otherwise. */
    const struct change *changes;
    bool succeeded;
    struct error error;

    uv_thread_t thread;
    uv_sem_t submitted, finished;
    uv_async_t wake_loop;
    bool stopping;
};

bool writer_start(struct writer *writer, uv_loop_t *loop, struct error *error);
void writer_submit(struct writer *writer, const struct change *changes);

/* Only while nothing is submitted. */
void writer_stop(struct writer *writer);
