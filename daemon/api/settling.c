#include "daemon/api/settling.h"

#include "daemon/api/events.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/late.h"
#include "proto/clock.h"
#include "proto/pack.h"

static void record(struct call *call, int64_t time, uint64_t rows)
{
    struct entry *entry = call->entry;
    char room[16];
    struct buffer count = {.bytes = room, .capacity = sizeof room};
    pack_count(&count, rows);
    if (challenge_was_starved(entry->model))
        ledger_abandon_journal(&entry->ledger);
    ledger_record(&entry->ledger, entry->model, text_of(SETTLING_ENTRY), time, buffer_text(&count));
    committer_note(&call->service->committer, entry);
}

static bool settle_row(struct call *call, struct pending_row *row, int64_t time,
                       struct trace *trace)
{
    struct model *model = call->entry->model;
    uint64_t drifts = model->state.drift.total, seen = model->state.seen,
             steps = model->state.steps;
    struct prediction served;
    bool teaches = pending_is_held(row) || turns_are_strict(model);
    call->effort += teaches ? batch_row_effort(model, 0, row->x_size) : 100;
    if (!late_settle(model, row, time, &served, call->work))
        return false;
    if (trace && model->state.steps != steps)
        trace_note(trace, model, &served, time);
    call->service->tally.learned += model->state.seen - seen;
    if (model->state.drift.total != drifts) {
        struct gathering gathering = events_gather(call, 0);
        events_of_drift(&gathering, call);
    }
    return true;
}

enum settling settling_slice(struct call *call)
{
    struct model *model = call->entry->model;
    int64_t time = clock_date_ms();
    struct pending_row *row = turns_next(model, time);
    if (!row)
        return SETTLED;
    struct trace *trace = traces_teach(&call->service->traces, call->entry, 0, time);
    uint64_t rows = 0, end = call->effort + SLICE_NS;
    bool fed = true;
    for (; row && call->effort < end && (fed = settle_row(call, row, time, trace)); rows++)
        row = turns_next(model, time);
    if (trace)
        trace_leave(trace, model, time);
    if (rows > 0)
        record(call, time, rows);
    return !fed ? SETTLING_STARVED : row ? SETTLING_GOES_ON : SETTLED;
}

bool settling_replay(struct model *model, int64_t time, uint64_t rows, struct workspace *work,
                     struct error *error)
{
    for (; rows > 0; rows--) {
        struct pending_row *row = turns_next(model, time);
        if (!row)
            return FAIL(error, ERROR_DAMAGED_MODEL, "the journal settles a row that is not due");
        if (!late_settle(model, row, time, &(struct prediction){0}, work) ||
            challenge_was_starved(model))
            return FAIL_MEMORY(error);
    }
    return true;
}
