#include "daemon/store/writer.h"

static void write_until_stopped(void *argument)
{
    struct writer *writer = argument;
    for (uv_sem_wait(&writer->submitted); !writer->stopping; uv_sem_wait(&writer->submitted)) {
        writer->succeeded =
            !writer->changes || database_commit(writer->database, writer->changes, &writer->error);
        uv_sem_post(&writer->finished);
        uv_async_send(&writer->wake_loop);
    }
}

static void on_wake(uv_async_t *async)
{
    struct writer *writer = async->data;
    if (uv_sem_trywait(&writer->finished) == 0)
        writer->on_done(writer);
}

bool writer_start(struct writer *writer, uv_loop_t *loop, struct error *error)
{
    uv_sem_init(&writer->submitted, 0);
    uv_sem_init(&writer->finished, 0);
    writer->wake_loop.data = writer;
    int status = uv_async_init(loop, &writer->wake_loop, on_wake);
    if (status == 0 && (status = uv_thread_create(&writer->thread, write_until_stopped, writer)))
        uv_close((uv_handle_t *)&writer->wake_loop, NULL);
    return status == 0 || FAIL(error, ERROR_STORAGE_FAILED, "cannot start the writer's thread: %s",
                               uv_strerror(status));
}

void writer_submit(struct writer *writer, const struct change *changes)
{
    writer->changes = changes;
    uv_sem_post(&writer->submitted);
}

void writer_stop(struct writer *writer)
{
    writer->stopping = true;
    uv_sem_post(&writer->submitted);
    uv_thread_join(&writer->thread);
    uv_sem_destroy(&writer->submitted);
    uv_sem_destroy(&writer->finished);
    uv_close((uv_handle_t *)&writer->wake_loop, NULL);
}
