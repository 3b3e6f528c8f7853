/* Rows that were predicted under an id and are not yet learnt, in the order predicted.
 *
 * A row waits for its label, and may then be held until its turn comes; see turns.h. When they do
 * not all fit, those kept are a sample: each id hashes to a fraction, and must fall below `share`.
 * A held row either stays in that sample, or is made safe from it. */
#pragma once

#include "daemon/learn/archive.h"
#include "daemon/learn/priorities.h"
#include "daemon/learn/table.h"

/* What a row may have beside its id and features. */
enum pending_note {
    NOTE_RECEIPT,             /* see receipt.h */
    NOTE_CHALLENGERS_RECEIPT, /* if there was one then */
    NOTE_LABEL,               /* as MessagePack, once it is held */
    NOTES,
};

struct instant {
    uint64_t serial; /* how many predictions had been made */
    int64_t time;    /* in milliseconds since 1970 */
};

struct hold {
    struct instant labelled;
    double weight;
    uint64_t safe;
};

struct pending_row {
    UT_hash_handle hh; /* while it waits */
    struct pending_row *prev, *next;
    struct instant predicted;
    struct hold hold;
    char *notes[NOTES];
    uint32_t note_sizes[NOTES], id_size, x_size;
    uint32_t place; /* among its group's priorities */
    char bytes[];   /* the id and the features, as MessagePack */
};

enum fate {
    FATE_LABELLED,
    FATE_DEFAULTED,
    FATE_EXPIRED,
    FATE_EVICTED,
    FATE_REPLACED,
    FATE_REFUSED,
    FATES,
};

struct pending_group {
    struct priorities order;
    size_t bytes;
    uint64_t lateness; /* summed over its held rows, in predictions */
};

struct pending {
    struct pending_row *rows, *waiting; /* all as a list, and some by id */
    struct pending_group sampled;       /* the next to be evicted is on top */
    struct pending_group safe;          /* the oldest is on top */
    struct {
        uint64_t predictions, fates[FATES];
        int64_t latest_label; /* its time, if any row was safe then */
        double share;
    } state;
};

/* NULL if memory ran out. */
struct pending *pending_new(void);
void pending_free(struct pending *pending);

/* Whether a row under this id belongs to the sample. If not, it is counted as evicted. */
bool pending_admits(struct pending *pending, struct text id);

/* Replaces any row that waits under the same id, and thins the sample to `most` rows and the limit
 * on bytes. False if memory ran out, and then nothing has changed. */
bool pending_add(struct pending *pending, struct text id, struct text x, struct text receipt,
                 int64_t time, uint32_t most);

/* Each is false if memory ran out, and then nothing has changed. An empty note is none. */
bool pending_annotate(struct pending *pending, struct pending_row *row, enum pending_note note,
                      struct text text);
bool pending_hold(struct pending *pending, struct pending_row *row, struct text label,
                  struct hold hold);

struct pending_row *pending_find(const struct pending *pending, struct text id);
void pending_remove(struct pending *pending, struct pending_row *row, enum fate fate);

/* Makes every held row safe, as far as memory allows. */
void pending_secure(struct pending *pending);

/* Makes the challenger's receipts the rows' own. */
void pending_promote(struct pending *pending);
void pending_dismiss(struct pending *pending);

/* The safe rows of `from` take the place of those of `to`, and come first. Frees `from`. */
void pending_take_safe_rows(struct pending *to, struct pending *from);

void pending_archive(struct pending **pending, struct archive *archive);

static inline struct text pending_x(const struct pending_row *row)
{
    return (struct text){row->bytes + row->id_size, row->x_size};
}

static inline struct text pending_note(const struct pending_row *row, enum pending_note note)
{
    return (struct text){row->notes[note], row->note_sizes[note]};
}

static inline bool pending_is_held(const struct pending_row *row)
{
    return row->notes[NOTE_LABEL];
}

static inline uint64_t pending_lateness(const struct pending_row *row)
{
    return row->hold.labelled.serial - row->predicted.serial;
}

static inline struct pending_row *pending_first(const struct pending *pending)
{
    return pending ? pending->rows : NULL;
}

/* NULL if the group is empty. */
struct pending_row *pending_top(const struct pending_group *group);

/* What share of its room a group takes. */
double pending_fullness(const struct pending_group *group, uint32_t most);

static inline uint32_t pending_held(const struct pending *pending)
{
    return pending->sampled.order.count + pending->safe.order.count - HASH_COUNT(pending->waiting);
}

static inline uint32_t pending_held_in_sample(const struct pending *pending)
{
    return pending ? pending_held(pending) - pending->safe.order.count : 0;
}
