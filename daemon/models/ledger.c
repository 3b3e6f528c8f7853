#include "daemon/models/ledger.h"

#include "daemon/learn/checkpoint.h"
#include "daemon/learn/measure.h"
#include "daemon/models/memo.h"
#include "proto/clock.h"
#include "proto/pack.h"

#include <stdlib.h>

enum {
    /* Below this, writing a checkpoint costs more in pages than it saves. */
    SMALL_JOURNAL = 16 << 10,
    USUAL_REPLAY_MS = 300,
    REPLAY_PER_WRITE = 16,   /* more, for each millisecond that a checkpoint takes to write */
    LONGEST_REPLAY_MS = 700, /* which leaves time to load the checkpoint within a second */
    BYTES_WRITTEN_PER_MS = 256 << 10,
    RECORDS_SHRINK_MORE = 4, /* when squeezed: to an eighth, where a checkpoint goes to half */
};

void ledger_abandon_journal(struct ledger *ledger)
{
    ledger->gap = true;
    buffer_free(&ledger->bridge);
    buffer_free(&ledger->journal);
}

bool ledger_distrust(struct ledger *ledger)
{
    ledger->distrusted = ledger->mid_call;
    if (!ledger->mid_call)
        ledger_abandon_journal(ledger);
    return !ledger->mid_call;
}

static size_t weight_of(const struct ledger *ledger, struct text method, size_t size)
{
    return ledger->thrifty && text_is(method, "record") ? size / RECORDS_SHRINK_MORE : size;
}

void ledger_record(struct ledger *ledger, const struct model *model, struct text method,
                   int64_t time, struct text params)
{
    ledger->time = time;
    ledger->seen = model->state.seen;
    if (ledger->distrusted)
        ledger_abandon_journal(ledger);
    ledger->mid_call = ledger->distrusted = false;
    if (ledger->gap)
        return;
    size_t before = ledger->journal.size;
    if (weight_of(ledger, method, before + params.size) > 2 * ledger->checkpoint_size) {
        ledger_abandon_journal(ledger);
        return;
    }
    pack_text(&ledger->journal, method);
    pack_count(&ledger->journal, (uint64_t)time);
    buffer_append(&ledger->journal, params.bytes, params.size);
    ledger->journal_size += weight_of(ledger, method, ledger->journal.size - before);
    /* Most calls fall between two ticks of this clock, but the sum comes out right. */
    ledger->replay_ms += llabs(clock_date_ms() - time);
    if (ledger->journal.failed)
        ledger_abandon_journal(ledger);
}

/* A large model would otherwise spend much of its time, and most of the disk's, on checkpoints. */
static int64_t longest_replay_ms(const struct ledger *ledger)
{
    int64_t ms = USUAL_REPLAY_MS +
                 REPLAY_PER_WRITE * (int64_t)(ledger->checkpoint_size / BYTES_WRITTEN_PER_MS);
    return ms < LONGEST_REPLAY_MS ? ms : LONGEST_REPLAY_MS;
}

static bool checkpoint_due(const struct ledger *ledger)
{
    return ledger->journal_size > SMALL_JOURNAL + 2 * ledger->checkpoint_size ||
           ledger->replay_ms > longest_replay_ms(ledger) || ledger->slow_to_load;
}

static bool take_checkpoint(struct ledger *ledger, struct model *model, struct buffer *out)
{
    if (!buffer_reserve(out, ledger->checkpoint_size) || !checkpoint_save(model, out)) {
        buffer_free(out);
        return false;
    }
    ledger->seen = model->state.seen;
    ledger->checkpoint_size = out->size;
    ledger->journal_size = 0;
    ledger->replay_ms = 0;
    ledger->slow_to_load = false;
    return true;
}

static bool close_gap(struct ledger *ledger, struct model *model)
{
    ledger->gap = ledger->gap && !take_checkpoint(ledger, model, &ledger->bridge);
    return !ledger->gap;
}

bool ledger_settle(struct ledger *ledger, struct model *model)
{
    if (checkpoint_due(ledger))
        ledger_abandon_journal(ledger);
    return close_gap(ledger, model);
}

static int64_t add_record(struct ledger *ledger, struct change *change, enum record_kind kind,
                          int copies, struct buffer *data)
{
    int64_t serial = ledger->next_serial;
    change->records[change->count++] =
        (struct record){.serial = serial, .kind = kind, .copies = copies, .data = *data};
    *data = (struct buffer){0};
    ledger->next_serial += copies;
    return serial;
}

struct change *ledger_seal(struct ledger *ledger, const char *name, struct model *model,
                           bool force_checkpoint)
{
    struct buffer memo = {0};
    memo_write(text_of(name), model, &memo);
    struct change *change = memo.failed ? NULL : change_new(name, buffer_text(&memo));
    buffer_free(&memo);
    struct buffer checkpoint = {0};
    if (!change || !close_gap(ledger, model) ||
        (ledger->journal_size > 0 && (force_checkpoint || checkpoint_due(ledger)) &&
         !take_checkpoint(ledger, model, &checkpoint))) {
        changes_free(change);
        return NULL;
    }
    change->erases = ledger->next_serial == 0;
    change->kept_from = ledger->first_serial;
    if (ledger->bridge.size > 0) {
        ledger->next_serial++; /* no journal leads here from what a snapshot may keep */
        ledger->first_serial = add_record(ledger, change, RECORD_CHECKPOINT, 2, &ledger->bridge);
        ledger->checkpoint_serial = ledger->first_serial + 1;
    }
    if (ledger->journal.size > 0)
        add_record(ledger, change, RECORD_JOURNAL, 1, &ledger->journal);
    if (checkpoint.size > 0) {
        ledger->first_serial = ledger->checkpoint_serial;
        ledger->checkpoint_serial = add_record(ledger, change, RECORD_CHECKPOINT, 1, &checkpoint);
    }
    change->keep_from = ledger->first_serial;
    if (change->count > 0) {
        ledger_take_stock(ledger, model, clock_date_ms());
        change->summary.task = task_name(model->options.task);
        change->summary.rule = rule_name(model->options.rule);
        change->summary.standing = ledger->standing;
    }
    return change;
}

struct standing ledger_standing(const struct ledger *ledger, const struct model *model,
                                int64_t time)
{
    struct tally recent = score_recent(&model->score);
    return (struct standing){
        .time = time,
        .seen = ledger->seen,
        .drifts = model->state.drift.total,
        .recent = model_measure(model, &recent, CONTESTANT_MODEL, 0),
        .baseline = fmin(model_measure(model, &recent, CONTESTANT_USUAL, 0),
                         model_measure(model, &recent, CONTESTANT_LAST, 0)),
    };
}

void ledger_take_stock(struct ledger *ledger, const struct model *model, int64_t time)
{
    ledger->standing = ledger_standing(ledger, model, time);
}

/* A model that comes and goes pays for its journal each time, and for a checkpoint once. */
void ledger_note_replay(struct ledger *ledger, int64_t ms)
{
    ledger->replay_ms = ms;
    ledger->slow_to_load = ms > 2 + (int64_t)(ledger->checkpoint_size / BYTES_WRITTEN_PER_MS);
}

struct snapshot ledger_place(const struct ledger *ledger)
{
    return (struct snapshot){.first = ledger->checkpoint_serial,
                             .last = ledger->next_serial - 1,
                             .standing = ledger->standing};
}

void ledger_free(struct ledger *ledger)
{
    buffer_free(&ledger->bridge);
    buffer_free(&ledger->journal);
}
