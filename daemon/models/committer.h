/* Group commit: one transaction takes all that changed while the one before it was syncing.
 *
 * Commits are numbered. A change made now is on disk once the commit whose number
 * committer_await gives is done. A commit that fails is kept and tried again, since memory has
 * already learnt what it holds; until it succeeds, committer_check refuses new changes. */
#pragma once

#include "daemon/models/registry.h"
#include "daemon/policy.h"
#include "daemon/store/clerk.h"

struct waiter {
    struct waiter *prev, *next;
    uint64_t commit;
    void (*on_durable)(struct waiter *waiter);
};

struct committer {
    struct clerk clerk;
    struct registry *registry;
    const struct policy *policy;
    void (*on_durable)(void *listener, uint64_t commit);
    void *listener; /* of every commit */
    struct waiter *waiters;

    struct entry *changed;
    struct change *open, *syncing;
    struct errand commit;      /* of `syncing` */
    struct errand *followers;  /* they go right behind the next commit */
    uint64_t started, durable; /* how many commits */
    bool due, busy, failing, stopping;
    bool squeezing;        /* the latest commit had time to compress its records */
    bool reopened;         /* `syncing` must take in more before it counts as done */
    bool loop_is_busy;     /* it will come round again at once; its owner keeps this up to date */
    bool reads_under_way;  /* likewise, and they want the clerk too */
    uint64_t began, ended; /* of the latest commit, in nanoseconds */
    uint64_t total_ns, failures;
    int64_t heap_at_commit; /* less what has been evicted since */
    struct entry *unsaved;  /* while stopping: the next to be given a checkpoint */
    struct error failure;

    uv_prepare_t before_sleep;
    uv_timer_t gather, retry;
};

/* Set `registry` and `policy` first. */
bool committer_start(struct committer *committer, uv_loop_t *loop, struct database *database,
                     struct error *error);

/* Checkpoints every model, then lets the loop end. Afterwards `failing` says how that went. */
void committer_stop(struct committer *committer);

bool committer_check(const struct committer *committer, struct error *error);

/* The policy has changed. */
void committer_reconsider(struct committer *committer);

/* The entry's ledger has something new. */
void committer_note(struct committer *committer, struct entry *entry);

/* Gives the entry a new model, and frees its old one. */
void committer_install(struct committer *committer, struct entry *entry, struct model *model);

/* An empty change to the entry's records, already in the next commit. NULL if memory ran out. */
struct change *committer_amend(struct committer *committer, struct entry *entry);

/* The same, with a snapshot of the model as it is now, which the caller names. */
struct change *committer_snapshot(struct committer *committer, struct entry *entry);

/* For a new entry that is removed before any of it was handed over. */
void committer_disregard(struct committer *committer, struct entry *entry);

/* Calls back once the changes so far are on disk, which on a failing disk may be never. */
void committer_wait(struct committer *committer, struct waiter *waiter);
void committer_cancel(struct committer *committer, struct waiter *waiter);

/* Runs an errand once the changes so far are stored, or have failed to be. */
void committer_send(struct committer *committer, struct errand *errand);

/* The same, but it causes no commit just for samples that no one waits for. */
void committer_glance(struct committer *committer, struct errand *errand);

/* Erases what is stored for an entry that is about to be removed. False if memory ran out. */
bool committer_erase(struct committer *committer, struct entry *entry);

/* By how much models have grown since the latest commit began. That much may have to be copied
 * for the next, and cannot be evicted before it. */
static inline size_t committer_backlog(const struct committer *committer)
{
    int64_t growth = (int64_t)heap_used() - committer->heap_at_commit;
    return growth > 0 ? (size_t)growth : 0;
}

/* Hastens the next commit, and gives its number. */
static inline uint64_t committer_await(struct committer *committer)
{
    committer->due = true;
    return committer->started + 1;
}
