#include "daemon/models/committer.h"

#include "daemon/log.h"

#include <utlist.h>

enum {
    COMMIT_INTERVAL_MS = 1000, /* how long changes that no one waits for may gather */
    RETRY_MS = 200,
    BUSY_PAUSE_NS = 2000000, /* between commits, while the loop has other work */
};

static void close_down(struct committer *committer)
{
    changes_free(committer->open);
    changes_free(committer->syncing);
    committer->open = committer->syncing = NULL;
    writer_stop(&committer->writer);
    uv_close((uv_handle_t *)&committer->before_sleep, NULL);
    uv_close((uv_handle_t *)&committer->gather, NULL);
    uv_close((uv_handle_t *)&committer->retry, NULL);
}

static void unlist(struct committer *committer, struct entry *entry)
{
    if (entry->prev)
        DL_DELETE(committer->changed, entry);
    entry->prev = entry->next = NULL;
}

static bool seal_all(struct committer *committer)
{
    while (committer->changed) {
        struct entry *entry = committer->changed;
        struct change *change =
            ledger_seal(&entry->ledger, entry->name, entry->model, committer->stopping);
        if (!change)
            return false;
        DL_APPEND(committer->open, change);
        unlist(committer, entry);
    }
    return true;
}

static void on_retry(uv_timer_t *timer);

static void note_failure(struct committer *committer, const struct error *error)
{
    if (!committer->failing || committer->stopping)
        log_line(LOG_ERROR, "cannot commit: %s%s", error->message,
                 committer->stopping ? "" : "; changes are refused until a retry succeeds");
    committer->failing = true;
    committer->failure = *error;
    if (committer->stopping)
        close_down(committer);
    else
        uv_timer_start(&committer->retry, on_retry, RETRY_MS, 0);
}

static void commit(struct committer *committer)
{
    if (!committer->syncing) {
        if (!seal_all(committer)) {
            struct error error;
            error_set_memory(&error);
            note_failure(committer, &error);
            return;
        }
        committer->syncing = committer->open;
        committer->open = NULL;
        committer->started++;
        committer->due = false;
        uv_timer_stop(&committer->gather);
    }
    committer->busy = true;
    writer_submit(&committer->writer, committer->syncing);
}

static void on_retry(uv_timer_t *timer)
{
    commit(timer->data);
}

static void on_written(struct writer *writer)
{
    struct committer *committer = (struct committer *)writer;
    committer->busy = false;
    if (!writer->succeeded) {
        note_failure(committer, &writer->error);
        return;
    }
    if (committer->failing)
        log_line(LOG_INFO, "commits succeed again");
    committer->failing = false;
    changes_free(committer->syncing);
    committer->syncing = NULL;
    if (committer->on_durable)
        committer->on_durable(committer->listener, committer->started);
    if (committer->stopping && !committer->due)
        close_down(committer);
}

static void on_before_sleep(uv_prepare_t *prepare)
{
    struct committer *committer = prepare->data;
    if (!committer->due || committer->busy || committer->failing)
        return;
    /* A fast disk would otherwise spend a whole core on a torrent's many small commits. */
    uint64_t now = uv_hrtime();
    if (committer->loop_is_busy && now - committer->last_commit < BUSY_PAUSE_NS)
        return;
    committer->last_commit = now;
    commit(committer);
}

static void on_gathered(uv_timer_t *timer)
{
    committer_await(timer->data);
}

bool committer_start(struct committer *committer, uv_loop_t *loop, struct database *database,
                     struct registry *registry, struct error *error)
{
    committer->registry = registry;
    committer->writer = (struct writer){.database = database, .on_done = on_written};
    if (!writer_start(&committer->writer, loop, error))
        return false;
    uv_prepare_init(loop, &committer->before_sleep);
    uv_timer_init(loop, &committer->gather);
    uv_timer_init(loop, &committer->retry);
    committer->before_sleep.data = committer->gather.data = committer->retry.data = committer;
    uv_prepare_start(&committer->before_sleep, on_before_sleep);
    return true;
}

void committer_stop(struct committer *committer)
{
    for (struct entry *entry = committer->registry->entries; entry; entry = registry_next(entry))
        if (entry->model && entry->ledger.journal_size > 0)
            committer_note(committer, entry);
    committer->stopping = true;
    committer_await(committer);
}

bool committer_check(const struct committer *committer, struct error *error)
{
    return !committer->failing ||
           FAIL(error, ERROR_STORAGE_FAILED, "changes cannot be saved just now: %.400s",
                committer->failure.message);
}

static void gather(struct committer *committer)
{
    if (!committer->due && !uv_is_active((uv_handle_t *)&committer->gather))
        uv_timer_start(&committer->gather, on_gathered, COMMIT_INTERVAL_MS, 0);
}

void committer_note(struct committer *committer, struct entry *entry)
{
    if (entry->prev)
        return;
    DL_APPEND(committer->changed, entry);
    gather(committer);
}

bool committer_erase(struct committer *committer, struct entry *entry)
{
    struct change *change = change_new(entry->name);
    if (!change)
        return false;
    change->keep_from = INT64_MAX;
    DL_APPEND(committer->open, change);
    unlist(committer, entry);
    gather(committer);
    return true;
}
