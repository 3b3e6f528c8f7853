/* What one model has learnt that is not yet on disk, and the cheapest safe way to put it there.
 *
 * Calls are journalled while that is smaller than the model; past that, only the model is written.
 * What is on disk can always lose one record and still give the latest checkpoint: either the one
 * before it is kept, with the journal between them, or it is stored twice. */
#pragma once

#include "daemon/learn/model.h"
#include "daemon/store/change.h"

struct ledger {
    bool thrifty; /* commits are rare, so as to spare the disk */

    /* Since the latest checkpoint. */
    size_t journal_size; /* as it weighs against a checkpoint's */
    int64_t replay_ms;
    bool slow_to_load;
    bool mid_call;   /* the model has learnt a part of a call that is not yet recorded */
    bool distrusted; /* so once it is, the journal is abandoned */

    /* Not yet committed. */
    bool gap;              /* some changes are in no journal, so a checkpoint must be taken */
    struct buffer bridge;  /* a checkpoint that closed a gap */
    struct buffer journal; /* the calls after it, or after the last commit */
    int64_t time;          /* of the latest call */
    uint64_t seen;         /* after those calls; the model may be in the midst of the next */

    /* Committed, or on its way. */
    int64_t first_serial, checkpoint_serial, next_serial;
    size_t checkpoint_size;
    struct standing standing;

    /* Of the latest automatic snapshot. */
    int64_t snapshot_number;
    struct {
        int64_t time;
        uint64_t seen;
    } snapshot_at;
};

/* Notes a call that has been applied whole. `time` is when it began. */
void ledger_record(struct ledger *ledger, const struct model *model, struct text method,
                   int64_t time, struct text params);

/* Notes a change that no replay could repeat. */
void ledger_abandon_journal(struct ledger *ledger);

/* Notes that what is stored may be lost. Returns whether the model can be saved afresh now. */
bool ledger_distrust(struct ledger *ledger);

/* Makes sure that no checkpoint is needed until the next ledger_record. A call that spans several
 * slices starts with this, so that it reaches the disk whole or not at all. */
bool ledger_settle(struct ledger *ledger, struct model *model);

/* Hands over all that is not yet committed. If memory runs out, it gives NULL and loses nothing. */
struct change *ledger_seal(struct ledger *ledger, const char *name, struct model *model,
                           bool force_checkpoint);

/* How the model stands now, whatever is on disk. */
struct standing ledger_standing(const struct ledger *ledger, const struct model *model,
                                int64_t time);

/* Notes that what is on disk leads to the model, as far as `seen`. */
void ledger_take_stock(struct ledger *ledger, const struct model *model, int64_t time);

/* Notes how long its journal took to load. */
void ledger_note_replay(struct ledger *ledger, int64_t ms);

/* The place that the commits so far lead to, without a name. */
struct snapshot ledger_place(const struct ledger *ledger);

void ledger_free(struct ledger *ledger);
