#include "daemon/models/recovery.h"

#include "daemon/learn/checkpoint.h"
#include "daemon/log.h"

struct recovery {
    struct committer *committer;
    replay_function *replay;
    void *context;
};

static bool rebuild(const struct recovery *recovery, struct entry *entry,
                    const struct history *history, struct error *error)
{
    const struct record *records = history->records;
    size_t start = history->count;
    while (start-- > 0 && !(records[start].intact && records[start].kind == RECORD_CHECKPOINT))
        ;
    if (start >= history->count)
        return FAIL(error, ERROR_DAMAGED_MODEL, "every checkpoint fails its checksum");
    entry->model = checkpoint_load(buffer_text(&records[start].data), error);
    if (!entry->model)
        return false;

    struct ledger *ledger = &entry->ledger;
    ledger->checkpoint_serial = records[start].serial;
    ledger->checkpoint_size = records[start].data.size;
    ledger->next_serial = records[start].serial + 1;
    for (const struct record *record = records + start + 1; record < records + history->count;
         record++) {
        if (record->serial != ledger->next_serial++)
            return FAIL(error, ERROR_DAMAGED_MODEL, "a record is missing from the journal");
        if (record->kind == RECORD_CHECKPOINT) /* a damaged one, which the journal leads past */
            continue;
        if (!record->intact)
            return FAIL(error, ERROR_DAMAGED_MODEL, "a journal record fails its checksum");
        if (!recovery->replay(recovery->context, entry, buffer_text(&record->data),
                              &ledger->replay_effort, error))
            return false;
        ledger->journal_size += record->data.size;
    }
    return true;
}

static void mend(const struct recovery *recovery, struct entry *entry,
                 const struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        if (history->records[i].intact)
            continue;
        log_line(LOG_WARNING,
                 "model %s: a stored record was damaged; the model is whole, and is saved afresh",
                 QUOTE(text_of(entry->name)));
        ledger_abandon_journal(&entry->ledger);
        committer_note(recovery->committer, entry);
        return;
    }
}

/* Fails only for want of memory, which is no reason to call a model damaged. */
static bool load(const struct recovery *recovery, const char *name, struct error *error)
{
    struct entry *entry = registry_add(recovery->committer->registry, text_of(name), NULL);
    if (!entry)
        return FAIL_MEMORY(error);
    struct history history;
    bool whole = database_read(recovery->committer->writer.database, name, &history, error) &&
                 rebuild(recovery, entry, &history, error);
    if (whole) {
        mend(recovery, entry, &history);
    } else {
        log_line(LOG_ERROR, "model %s cannot be loaded: %s", QUOTE(text_of(name)), error->message);
        model_free(entry->model);
        entry->model = NULL;
    }
    history_free(&history);
    return whole || error->code != ERROR_OUT_OF_MEMORY;
}

bool recovery_load(struct committer *committer, replay_function *replay, void *context,
                   struct error *error)
{
    struct recovery recovery = {committer, replay, context};
    struct buffer names = {0};
    bool good = database_names(committer->writer.database, &names, error);
    for (size_t at = 0; good && at < names.size; at += strlen(names.bytes + at) + 1)
        good = load(&recovery, names.bytes + at, error);
    buffer_free(&names);
    return good;
}
