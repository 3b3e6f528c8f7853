#include "daemon/store/clerk.h"

#include <utlist.h>

static void put(struct clerk *clerk, struct errand **list, struct errand *errand)
{
    uv_mutex_lock(&clerk->lock);
    DL_APPEND(*list, errand);
    uv_mutex_unlock(&clerk->lock);
}

static struct errand *take(struct clerk *clerk, struct errand **list)
{
    uv_mutex_lock(&clerk->lock);
    struct errand *errand = *list;
    if (errand)
        DL_DELETE(*list, errand);
    uv_mutex_unlock(&clerk->lock);
    return errand;
}

static bool run(struct errand *errand, struct database *database)
{
    bool succeeded = errand->run(errand, database);
    errand->mended = !succeeded && database && database_mend(database, &errand->error);
    return errand->mended ? errand->run(errand, database) : succeeded;
}

/* Being woken for no errand is the sign to stop. */
static void run_until_stopped(void *argument)
{
    struct clerk *clerk = argument;
    for (struct errand *errand;
         uv_sem_wait(&clerk->submitted), (errand = take(clerk, &clerk->waiting));) {
        errand->succeeded = run(errand, clerk->database);
        put(clerk, &clerk->finished, errand);
        uv_async_send(&clerk->wake_loop);
    }
}

static void on_wake(uv_async_t *async)
{
    struct clerk *clerk = async->data;
    for (struct errand *errand; (errand = take(clerk, &clerk->finished));) {
        if (errand->mended)
            clerk->on_mended(clerk);
        errand->done(errand);
    }
}

static void on_closed(uv_handle_t *async)
{
    struct clerk *clerk = async->data;
    uv_sem_destroy(&clerk->submitted);
    uv_mutex_destroy(&clerk->lock);
}

bool clerk_start(struct clerk *clerk, uv_loop_t *loop, struct database *database,
                 struct error *error)
{
    *clerk = (struct clerk){.database = database, .wake_loop.data = clerk};
    uv_sem_init(&clerk->submitted, 0);
    uv_mutex_init(&clerk->lock);
    int status = uv_async_init(loop, &clerk->wake_loop, on_wake);
    if (status == 0 && (status = uv_thread_create(&clerk->thread, run_until_stopped, clerk)))
        uv_close((uv_handle_t *)&clerk->wake_loop, on_closed);
    return status == 0 ||
           FAIL(error, ERROR_STORAGE_FAILED, "cannot start a thread: %s", uv_strerror(status));
}

void clerk_submit(struct clerk *clerk, struct errand *errand)
{
    put(clerk, &clerk->waiting, errand);
    uv_sem_post(&clerk->submitted);
}

void clerk_stop(struct clerk *clerk)
{
    uv_sem_post(&clerk->submitted);
    uv_thread_join(&clerk->thread);
    uv_close((uv_handle_t *)&clerk->wake_loop, on_closed);
}
