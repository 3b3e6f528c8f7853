#include "daemon/models/recovery.h"

#include "daemon/learn/checkpoint.h"
#include "daemon/models/versions.h"
#include "proto/clock.h"

static const struct record *find_start(const struct history *history, struct error *error)
{
    const char *lack = "a record is missing from the journal";
    for (size_t i = 0; i < history->count; i++) {
        const struct record *record = &history->records[i];
        if (record->kind == RECORD_CHECKPOINT && record->intact)
            return record;
        if (record->kind == RECORD_CHECKPOINT)
            lack = "every checkpoint fails its checksum";
    }
    error_set(error, ERROR_DAMAGED_MODEL, "%s", lack);
    return NULL;
}

static bool replay(const struct recovery *recovery, const struct record *record,
                   struct model *model, struct ledger *ledger, struct error *error)
{
    if (record->kind == RECORD_CHECKPOINT) /* a damaged one, which the journal leads past */
        return true;
    if (!record->intact)
        return FAIL(error, ERROR_DAMAGED_MODEL, "a journal record fails its checksum");
    ledger->journal_size += record->data.size;
    return recovery->replay(model, recovery->work, buffer_text(&record->data), error);
}

static struct model *rebuild(const struct recovery *recovery, const struct history *history,
                             struct ledger *ledger, struct error *error)
{
    const struct record *record = find_start(history, error);
    struct model *model = record ? checkpoint_load(buffer_text(&record->data), error) : NULL;
    if (!model)
        return NULL;
    ledger->checkpoint_serial = record->serial;
    ledger->checkpoint_size = record->data.size;
    int64_t start = clock_ms();
    while (record > history->records) {
        if (!replay(recovery, --record, model, ledger, error)) {
            model_free(model);
            return NULL;
        }
    }
    ledger->replay_ms = clock_ms() - start;
    ledger->first_serial = history->records[history->count - 1].serial;
    for (size_t i = 0; i < history->count; i++)
        ledger->gap |= !history->records[i].intact;
    return model;
}

static struct model *load_up_to(const struct recovery *recovery, const char *name, int64_t last,
                                struct ledger *ledger, struct error *error)
{
    struct history history;
    struct model *model = records_read(recovery->database, name, last, &history, error)
                              ? rebuild(recovery, &history, ledger, error)
                              : NULL;
    history_free(&history);
    return model;
}

struct model *recovery_load(const struct recovery *recovery, const char *name,
                            struct ledger *ledger, struct error *error)
{
    struct snapshots stored = {0};
    struct model *model = NULL;
    if (records_next_serial(recovery->database, name, &ledger->next_serial, error) &&
        snapshots_read(recovery->database, name, &stored, error))
        model = load_up_to(recovery, name, ledger->next_serial - 1, ledger, error);
    versions_resume(ledger, &stored);
    snapshots_free(&stored);
    if (model) {
        ledger->seen = model->state.seen;
        ledger_take_stock(ledger, model);
    }
    return model;
}

struct model *recovery_load_snapshot(const struct recovery *recovery, const char *name,
                                     const struct snapshot *snapshot, struct error *error)
{
    struct model *model = load_up_to(recovery, name, snapshot->last, &(struct ledger){0}, error);
    if (!model || model->state.seen == snapshot->standing.seen)
        return model;
    model_free(model);
    error_set(error, ERROR_DAMAGED_MODEL, "its records lead to another count of samples");
    return NULL;
}
