#include "daemon/models/committer.h"

#include "daemon/log.h"
#include "daemon/models/versions.h"
#include "proto/clock.h"

#include <utlist.h>

enum {
    SQUEEZED_BYTES_PER_MS = 4 << 10, /* which takes a few hundredths of a core */
    TORRENT_REST_MS = 100,
    RETRY_MS = 200,
    STOP_ROUND_BYTES = 16 << 20,
    BUSY_PAUSE_NS = 2000000, /* between commits, while the loop has other work */
};

static void close_down(struct committer *committer)
{
    changes_free(committer->open);
    changes_free(committer->syncing);
    committer->open = committer->syncing = NULL;
    clerk_stop(&committer->clerk);
    uv_close((uv_handle_t *)&committer->before_sleep, NULL);
    uv_close((uv_handle_t *)&committer->gather, NULL);
    uv_close((uv_handle_t *)&committer->retry, NULL);
}

void committer_disregard(struct committer *committer, struct entry *entry)
{
    if (entry->prev)
        DL_DELETE(committer->changed, entry);
    entry->prev = entry->next = NULL;
}

static void append(struct committer *committer, struct entry *entry, struct change *change)
{
    DL_APPEND(committer->open, change);
    entry->commit = committer->started + 1;
}

static bool seal(struct committer *committer, struct entry *entry, bool force_checkpoint)
{
    struct snapshot before = ledger_place(&entry->ledger);
    struct change *change =
        ledger_seal(&entry->ledger, entry->name, entry->model, force_checkpoint);
    if (!change)
        return false;
    versions_keep_if_due(&entry->ledger, before, committer->policy->snapshot_interval_ms, change);
    append(committer, entry, change);
    committer_disregard(committer, entry);
    return true;
}

static bool seal_all(struct committer *committer)
{
    while (committer->changed)
        if (!seal(committer, committer->changed, committer->stopping))
            return false;
    return true;
}

static void send_followers(struct committer *committer)
{
    while (committer->followers) {
        struct errand *errand = committer->followers;
        DL_DELETE(committer->followers, errand);
        clerk_submit(&committer->clerk, errand);
    }
}

static void on_retry(uv_timer_t *timer);

static void note_failure(struct committer *committer, const struct error *error)
{
    if (!committer->failing || committer->stopping)
        log_line(LOG_ERROR, "cannot commit: %s%s", error->message,
                 committer->stopping ? "" : "; changes are refused until a retry succeeds");
    committer->failing = true;
    committer->failures++;
    committer->failure = *error;
    send_followers(committer);
    if (committer->stopping)
        close_down(committer);
    else
        uv_timer_start(&committer->retry, on_retry, RETRY_MS, 0);
}

static bool fill_commit(struct committer *committer)
{
    if (!seal_all(committer))
        return false;
    if (!committer->syncing) {
        committer->started++;
        committer->due = false;
        committer->heap_at_commit = (int64_t)heap_used();
        uv_timer_stop(&committer->gather);
    }
    DL_CONCAT(committer->syncing, committer->open);
    committer->open = NULL;
    committer->reopened = false;
    return true;
}

/* A torrent must not wait for it, nor a reply for more than a sliver of the interval. */
static bool can_afford_squeezing(const struct committer *committer)
{
    uint64_t rested_ms = (uv_hrtime() - committer->ended) / 1000000,
             interval_ms = (uint64_t)committer->policy->commit_interval_ms;
    return rested_ms > TORRENT_REST_MS && changes_size(committer->syncing) / SQUEEZED_BYTES_PER_MS <
                                              (rested_ms < interval_ms ? rested_ms : interval_ms);
}

static void commit(struct committer *committer)
{
    if ((!committer->syncing || committer->reopened) && !fill_commit(committer)) {
        struct error error;
        error_set_memory(&error);
        note_failure(committer, &error);
        return;
    }
    committer->squeezing = can_afford_squeezing(committer);
    committer->busy = true;
    committer->began = uv_hrtime();
    clerk_submit(&committer->clerk, &committer->commit);
    send_followers(committer);
}

static void on_retry(uv_timer_t *timer)
{
    commit(timer->data);
}

static bool write_changes(struct errand *errand, struct database *database)
{
    const struct committer *committer = OWNER_OF(errand, struct committer, commit);
    if (committer->squeezing)
        changes_squeeze(committer->syncing);
    return !committer->syncing || changes_commit(database, committer->syncing, &errand->error);
}

void committer_wait(struct committer *committer, struct waiter *waiter)
{
    waiter->commit = committer_await(committer);
    DL_APPEND(committer->waiters, waiter);
}

void committer_cancel(struct committer *committer, struct waiter *waiter)
{
    if (waiter->prev)
        DL_DELETE(committer->waiters, waiter);
    waiter->prev = NULL;
}

static void release_waiters(struct committer *committer)
{
    for (struct waiter *waiter;
         (waiter = committer->waiters) && waiter->commit <= committer->durable;) {
        committer_cancel(committer, waiter);
        waiter->on_durable(waiter);
    }
}

/* Checkpoints of all the models at once would take as much memory again. */
static void save_some(struct committer *committer)
{
    for (size_t bytes = 0; committer->unsaved && bytes < STOP_ROUND_BYTES;
         committer->unsaved = committer->unsaved->newer) {
        struct entry *entry = committer->unsaved;
        if (entry->ledger.journal_size > 0) {
            committer_note(committer, entry);
            bytes += entry->ledger.checkpoint_size;
        }
    }
    committer_await(committer);
}

static void on_written(struct errand *errand)
{
    struct committer *committer = OWNER_OF(errand, struct committer, commit);
    committer->busy = false;
    committer->ended = uv_hrtime();
    committer->total_ns += committer->ended - committer->began;
    if (!errand->succeeded) {
        note_failure(committer, &errand->error);
        return;
    }
    if (committer->reopened) {
        commit(committer);
        return;
    }
    if (committer->failing)
        log_line(LOG_INFO, "commits succeed again");
    committer->failing = false;
    changes_free(committer->syncing);
    committer->syncing = NULL;
    committer->durable = committer->started;
    if (committer->on_durable)
        committer->on_durable(committer->listener, committer->started);
    release_waiters(committer);
    if (committer->unsaved && !committer->due)
        save_some(committer);
    if (committer->stopping && !committer->due)
        close_down(committer);
}

/* A fast disk would otherwise spend a whole core on a torrent's many small commits, and a slow one
 * would leave no time to read models. */
static bool should_pause(const struct committer *committer)
{
    uint64_t now = uv_hrtime(), took = committer->ended - committer->began;
    if (committer->reads_under_way && !committer->followers)
        return now - committer->ended < BUSY_PAUSE_NS + took;
    return committer->loop_is_busy && now - committer->began < BUSY_PAUSE_NS;
}

static void on_gathered(uv_timer_t *timer)
{
    committer_await(timer->data);
}

static void on_before_sleep(uv_prepare_t *prepare)
{
    struct committer *committer = prepare->data;
    if (!committer->due || committer->busy || committer->failing)
        return;
    if (should_pause(committer))
        uv_timer_start(&committer->gather, on_gathered, 1, 0); /* or the loop might sleep on */
    else
        commit(committer);
}

/* The models in memory may be all that is left of themselves, and a journal that leads on from lost
 * records is worth nothing. So they are saved afresh, before any more is acknowledged. */
static void on_mended(struct clerk *clerk)
{
    struct committer *committer = OWNER_OF(clerk, struct committer, clerk);
    for (struct entry *entry = committer->registry->oldest; entry; entry = entry->newer)
        if (entry->model && ledger_distrust(&entry->ledger))
            committer_note(committer, entry);
    committer->reopened = committer->syncing;
    committer_await(committer);
}

bool committer_start(struct committer *committer, uv_loop_t *loop, struct database *database,
                     struct error *error)
{
    committer->commit = (struct errand){.run = write_changes, .done = on_written};
    if (!clerk_start(&committer->clerk, loop, database, error))
        return false;
    committer->clerk.on_mended = on_mended;
    uv_prepare_init(loop, &committer->before_sleep);
    uv_timer_init(loop, &committer->gather);
    uv_timer_init(loop, &committer->retry);
    committer->before_sleep.data = committer->gather.data = committer->retry.data = committer;
    uv_prepare_start(&committer->before_sleep, on_before_sleep);
    return true;
}

void committer_stop(struct committer *committer)
{
    committer->stopping = true;
    committer->unsaved = committer->registry->oldest;
    save_some(committer);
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
        uv_timer_start(&committer->gather, on_gathered,
                       (uint64_t)committer->policy->commit_interval_ms, 0);
}

void committer_reconsider(struct committer *committer)
{
    if (uv_is_active((uv_handle_t *)&committer->gather) &&
        uv_timer_get_due_in(&committer->gather) > (uint64_t)committer->policy->commit_interval_ms)
        committer_await(committer);
}

void committer_note(struct committer *committer, struct entry *entry)
{
    if (entry->prev)
        return;
    entry->ledger.thrifty = committer->policy->commit_interval_ms > USUAL_COMMIT_INTERVAL_MS;
    DL_APPEND(committer->changed, entry);
    gather(committer);
    if (committer_backlog(committer) > committer->policy->most_memory / 16)
        committer_await(committer);
}

void committer_install(struct committer *committer, struct entry *entry, struct model *model)
{
    model_free(entry->model);
    entry->model = model;
    ledger_abandon_journal(&entry->ledger);
    entry->ledger.snapshot_at.time = clock_date_ms();
    entry->ledger.snapshot_at.seen = 0;
    committer_note(committer, entry);
}

static struct change *enlist(struct committer *committer, struct entry *entry,
                             struct change *change)
{
    change->kept_from = change->keep_from = entry->ledger.first_serial;
    append(committer, entry, change);
    gather(committer);
    return change;
}

struct change *committer_amend(struct committer *committer, struct entry *entry)
{
    struct change *change = change_new(entry->name, text_of(""));
    return change ? enlist(committer, entry, change) : NULL;
}

/* It gets a checkpoint, so that it restores to the bit on any build, and keeps the spare too. */
struct change *committer_snapshot(struct committer *committer, struct entry *entry)
{
    struct change *change = change_new(entry->name, text_of(""));
    if (!change || !seal(committer, entry, true)) {
        changes_free(change);
        return NULL;
    }
    change->snapshot = ledger_place(&entry->ledger);
    change->snapshot.first = entry->ledger.first_serial;
    return enlist(committer, entry, change);
}

void committer_send(struct committer *committer, struct errand *errand)
{
    DL_APPEND(committer->followers, errand);
    if (committer->failing)
        send_followers(committer);
    else
        committer_await(committer);
}

/* Whether the models or snapshots that are stored are no longer those that there are. */
static bool names_have_changed(const struct committer *committer)
{
    for (const struct entry *entry = committer->changed; entry; entry = entry->next)
        if (entry->ledger.next_serial == 0)
            return true;
    return committer->open;
}

void committer_glance(struct committer *committer, struct errand *errand)
{
    if (committer->due || names_have_changed(committer))
        committer_send(committer, errand);
    else
        clerk_submit(&committer->clerk, errand);
}

bool committer_erase(struct committer *committer, struct entry *entry)
{
    struct change *change = committer_amend(committer, entry);
    if (!change)
        return false;
    change->erases = true;
    committer_disregard(committer, entry);
    return true;
}
