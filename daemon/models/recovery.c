#include "daemon/models/recovery.h"

#include "daemon/learn/checkpoint.h"
#include "daemon/models/versions.h"
#include "daemon/store/squeeze.h"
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
    struct buffer room = {0};
    struct text journal;
    bool good = squeeze_open(record, &room, &journal, error) &&
                recovery->replay(model, recovery->work, journal, error);
    ledger->journal_size += journal.size;
    buffer_free(&room);
    return good;
}

static struct model *load(const struct record *record, struct ledger *ledger, struct error *error)
{
    struct buffer room = {0};
    struct text checkpoint;
    struct model *model =
        squeeze_open(record, &room, &checkpoint, error) ? checkpoint_load(checkpoint, error) : NULL;
    ledger->checkpoint_serial = record->serial;
    ledger->checkpoint_size = checkpoint.size;
    buffer_free(&room);
    return model;
}

static struct model *rebuild(const struct recovery *recovery, const struct history *history,
                             struct ledger *ledger, struct error *error)
{
    const struct record *record = find_start(history, error);
    struct model *model = record ? load(record, ledger, error) : NULL;
    if (!model)
        return NULL;
    int64_t start = clock_ms();
    while (record > history->records) {
        if (!replay(recovery, --record, model, ledger, error)) {
            model_free(model);
            return NULL;
        }
    }
    ledger_note_replay(ledger, clock_ms() - start);
    ledger->first_serial = history->records[history->count - 1].serial;
    for (size_t i = 0; i < history->count; i++)
        ledger->gap |= !history->records[i].intact;
    return model;
}

struct model *recovery_rebuild(const struct recovery *recovery, const struct stored *stored,
                               struct ledger *ledger, struct error *error)
{
    struct model *model = rebuild(recovery, &stored->history, ledger, error);
    if (!model) {
        error->code = error->code == ERROR_OUT_OF_MEMORY ? error->code : ERROR_DAMAGED_MODEL;
        return NULL;
    }
    ledger->next_serial = stored->next_serial;
    ledger->seen = model->state.seen;
    ledger_take_stock(ledger, model, stored->time);
    versions_resume(ledger, &stored->snapshots);
    return model;
}

bool recovery_read_versions(struct database *database, const char *name, struct stored *stored,
                            struct error *error)
{
    return snapshots_read(database, name, &stored->snapshots, error) &&
           records_next_serial(database, name, &stored->next_serial, error) &&
           catalogue_time(database, name, &stored->time, error);
}

bool recovery_read(struct database *database, const char *name, struct stored *stored,
                   struct error *error)
{
    return recovery_read_versions(database, name, stored, error) &&
           records_read(database, name, stored->next_serial - 1, &stored->history, error);
}

size_t stored_size(const struct stored *stored)
{
    size_t size = 0;
    for (size_t i = 0; i < stored->history.count; i++)
        size += squeeze_full_size(&stored->history.records[i]);
    return size;
}

void stored_free(struct stored *stored)
{
    snapshots_free(&stored->snapshots);
    history_free(&stored->history);
}
