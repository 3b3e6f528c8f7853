#include "daemon/store/records.h"

#include "daemon/store/sql.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LARGE_BYTES = 4 << 20 };

static int64_t checksum(const char *model, int64_t serial, const struct record *record)
{
    uint64_t seed = XXH3_64bits_withSeed(model, strlen(model), 2 * (uint64_t)serial + record->kind);
    return (int64_t)XXH3_64bits_withSeed(record->data.bytes, record->data.size,
                                         record->squeezed ? ~seed : seed);
}

/* SQLite would copy a bound blob whole, on its way to the pages. This writes zeros to the log
 * first, so it is not for a squeezed record, which has just freed more memory than a copy takes. */
static bool pour(sqlite3 *sqlite, struct text data, struct error *error)
{
    sqlite3_blob *blob;
    bool good = (sqlite3_blob_open(sqlite, "main", "records", "data",
                                   sqlite3_last_insert_rowid(sqlite), 1, &blob) == SQLITE_OK &&
                 sqlite3_blob_write(blob, data.bytes, (int)data.size, 0) == SQLITE_OK) ||
                sql_fail(sqlite, error);
    return sqlite3_blob_close(blob) == SQLITE_OK ? good : good && sql_fail(sqlite, error);
}

bool records_add(struct database *database, const char *model, const struct record *record,
                 struct error *error)
{
    for (int64_t serial = record->serial; serial < record->serial + record->copies; serial++) {
        sqlite3_stmt *statement = sql_for_model(database, SQL_ADD_RECORD, model);
        sqlite3_bind_int64(statement, 2, serial);
        sqlite3_bind_int(statement, 3, (int)record->kind);
        sqlite3_bind_int64(statement, 4, checksum(model, serial, record));
        bool large = record->data.size >= LARGE_BYTES && !record->squeezed;
        int bound = large ? sqlite3_bind_zeroblob64(statement, 5, record->data.size)
                          : sqlite3_bind_blob64(statement, 5, record->data.bytes, record->data.size,
                                                SQLITE_STATIC);
        if (bound != SQLITE_OK)
            return FAIL(error, ERROR_STORAGE_FAILED, "model %s: %s", QUOTE(text_of(model)),
                        sqlite3_errstr(bound));
        if (!sql_run(statement, error) ||
            (large && !pour(database->sqlite, buffer_text(&record->data), error)))
            return false;
    }
    return true;
}

bool records_trim(struct database *database, const char *model, int64_t first, int64_t end,
                  struct error *error)
{
    if (first >= end)
        return true;
    sqlite3_stmt *statement = sql_for_model(database, SQL_TRIM_RECORDS, model);
    sqlite3_bind_int64(statement, 2, first);
    sqlite3_bind_int64(statement, 3, end);
    return sql_run(statement, error);
}

bool records_next_serial(struct database *database, const char *model, int64_t *serial,
                         struct error *error)
{
    return sql_integer(sql_for_model(database, SQL_NEXT_SERIAL, model), serial, error);
}

static struct record read_record(sqlite3_stmt *statement, const char *model)
{
    struct record record = {.serial = sqlite3_column_int64(statement, 0)};
    const void *data = sqlite3_column_blob(statement, 3);
    record.data.failed = sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM;
    buffer_append(&record.data, data, data ? (size_t)sqlite3_column_bytes(statement, 3) : 0);
    /* The checksum tells the kind better than the column, which may be what is damaged. */
    for (int form = 0; form < 4; form++) {
        record.kind = form % 2 ? RECORD_JOURNAL : RECORD_CHECKPOINT;
        record.squeezed = form / 2;
        record.intact =
            checksum(model, record.serial, &record) == sqlite3_column_int64(statement, 2);
        if (record.intact)
            return record;
    }
    record.squeezed = false;
    record.kind = sqlite3_column_int(statement, 1) ? RECORD_JOURNAL : RECORD_CHECKPOINT;
    return record;
}

bool records_read(struct database *database, const char *model, int64_t last,
                  struct history *history, struct error *error)
{
    sqlite3_stmt *statement = sql_for_model(database, SQL_READ_RECORDS, model);
    struct buffer records = {0};
    int result = SQLITE_DONE, checkpoints = 0, sound = 0;
    sqlite3_bind_int64(statement, 2, last);
    while ((checkpoints < 2 || sound == 0) && !records.failed &&
           buffer_reserve(&records, sizeof(struct record)) &&
           (result = sqlite3_step(statement)) == SQLITE_ROW &&
           sqlite3_column_int64(statement, 0) == last--) {
        struct record record = read_record(statement, model);
        buffer_append(&records, &record, sizeof record);
        records.failed = record.data.failed;
        checkpoints += record.kind == RECORD_CHECKPOINT;
        sound += record.kind == RECORD_CHECKPOINT && record.intact;
    }
    history_free(history);
    *history = (struct history){(void *)records.bytes, records.size / sizeof(struct record)};
    return sql_conclude(statement, result, error) && (!records.failed || FAIL_MEMORY(error));
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        buffer_free(&history->records[i].data);
    heap_free(history->records);
    *history = (struct history){0};
}
