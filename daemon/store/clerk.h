/* A thread that runs errands one at a time, in the order given, and reports back on the loop. One
 * clerk has the database, so that the event loop never waits for the disk. */
#pragma once

#include "daemon/store/database.h"

#include <uv.h>

/* It is the clerk's from clerk_submit until `done`. If it meets a damaged file, it is run again. */
struct errand {
    struct errand *prev, *next;
    bool (*run)(struct errand *errand, struct database *database);
    void (*done)(struct errand *errand);
    bool succeeded, mended;
    struct error error;
};

struct clerk {
    struct database *database;
    void (*on_mended)(struct clerk *clerk); /* before the errand that met the damage is done */
    uv_thread_t thread;
    uv_async_t wake_loop;
    uv_sem_t submitted;
    uv_mutex_t lock; /* on the lists */
    struct errand *waiting, *finished;
};

bool clerk_start(struct clerk *clerk, uv_loop_t *loop, struct database *database,
                 struct error *error);
void clerk_submit(struct clerk *clerk, struct errand *errand);

/* Only while no errand is out. */
void clerk_stop(struct clerk *clerk);
