#include "daemon/models/loader.h"

#include "daemon/log.h"

#include <utlist.h>

/* Enough to keep both threads busy. More would only take memory that cannot be evicted. */
enum { MOST_UNDER_WAY = 4 };

struct load {
    struct errand errand;
    struct turn turn; /* holds the model's queue */
    struct load *prev, *next;
    struct loader *loader;
    struct entry *entry;
    struct stored stored;
    struct ledger ledger;
    struct model *model;
};

static bool is_on_disk(const struct committer *committer, const struct entry *entry)
{
    return !entry->prev && entry->commit <= committer->durable;
}

/* The rest of the limit is for requests, checkpoints on their way out, and the allocator. */
static size_t models_share(const struct policy *policy)
{
    return policy->most_memory / 4 * 3;
}

static void evict(struct loader *loader, struct entry *entry)
{
    int64_t before = (int64_t)heap_used();
    registry_evict(loader->committer->registry, entry);
    loader->committer->heap_at_commit -= before - (int64_t)heap_used();
    loader->evictions++;
}

bool loader_make_room(struct loader *loader, size_t more)
{
    struct committer *committer = loader->committer;
    struct entry *entry = committer->registry->oldest, *next;
    /* The newest stays: a model too large for the share would come and go with each call. */
    for (; heap_used() + more > models_share(committer->policy) && entry && entry->newer;
         entry = next) {
        next = entry->newer;
        if (entry->queue.turns)
            continue;
        if (!is_on_disk(committer, entry))
            return false;
        evict(loader, entry);
    }
    return committer_backlog(committer) <= committer->policy->most_memory / 8;
}

static void begin_waiting(struct loader *loader);

static void hand_over(struct load *load)
{
    struct entry *entry = load->entry;
    entry->model = load->model;
    entry->ledger = load->ledger;
    /* Its route is known already, unless a damaged file has lost it. */
    registry_route(load->loader->committer->registry, text_of(entry->name), entry->model->wiring);
    if (!entry->ledger.gap)
        return;
    log_line(LOG_WARNING,
             "model %s: a stored record was damaged; the model is whole, and is saved afresh",
             QUOTE(text_of(entry->name)));
    committer_note(load->loader->committer, entry);
}

static void note_failure(struct load *load)
{
    struct entry *entry = load->entry;
    entry->failure = load->errand.error.code;
    log_line(LOG_ERROR, "model %s cannot be loaded: %s", QUOTE(text_of(entry->name)),
             load->errand.error.message);
    struct change *change = entry->failure == ERROR_DAMAGED_MODEL
                                ? committer_amend(load->loader->committer, entry)
                                : NULL;
    if (change)
        change->summary.task = change->summary.rule = "";
}

static void finish(struct errand *errand)
{
    struct load *load = OWNER_OF(errand, struct load, errand);
    struct loader *loader = load->loader;
    if (errand->succeeded)
        hand_over(load);
    else
        note_failure(load);
    load->entry->loading = false;
    queue_leave(&load->turn);
    stored_free(&load->stored);
    heap_free(load);
    loader->loads++;
    loader->committer->reads_under_way = --loader->under_way > 0;
    begin_waiting(loader);
}

static bool rebuild(struct errand *errand, struct database *none)
{
    struct load *load = OWNER_OF(errand, struct load, errand);
    (void)none;
    load->model =
        recovery_rebuild(&load->loader->recovery, &load->stored, &load->ledger, &errand->error);
    return load->model;
}

static void on_read(struct errand *errand)
{
    struct load *load = OWNER_OF(errand, struct load, errand);
    if (!errand->succeeded) {
        finish(errand);
        return;
    }
    loader_make_room(load->loader, stored_size(&load->stored));
    errand->run = rebuild;
    errand->done = finish;
    clerk_submit(&load->loader->rebuilder, errand);
}

static bool read_stored(struct errand *errand, struct database *database)
{
    struct load *load = OWNER_OF(errand, struct load, errand);
    return recovery_read(database, load->entry->name, &load->stored, &errand->error);
}

static void begin_waiting(struct loader *loader)
{
    while (loader->waiting && loader->under_way < MOST_UNDER_WAY) {
        struct load *load = loader->waiting;
        DL_DELETE(loader->waiting, load);
        loader->under_way++;
        loader->committer->reads_under_way = true;
        if (loader_make_room(loader, 0))
            clerk_submit(&loader->committer->clerk, &load->errand);
        else
            committer_send(loader->committer, &load->errand);
    }
}

struct entry *loader_recall(struct loader *loader, struct text name)
{
    struct load *load = heap_zeroed(sizeof *load);
    struct entry *entry = load ? registry_recall(loader->committer->registry, name) : NULL;
    if (!entry) {
        heap_free(load);
        return NULL;
    }
    load->errand.run = read_stored;
    load->errand.done = on_read;
    load->loader = loader;
    load->entry = entry;
    entry->loading = true;
    queue_enter(&entry->queue, &load->turn);
    DL_APPEND(loader->waiting, load);
    begin_waiting(loader);
    return entry;
}
