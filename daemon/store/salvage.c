#include "daemon/store/salvage.h"

#include "daemon/store/records.h"

enum statement { KEYS, HEAD, DATA, INSERT, STATEMENTS };

/* The parameters of INSERT. */
enum { MODEL_AT = 1, SERIAL_AT, KIND_AT, CHECKSUM_AT, DATA_AT };

static bool is_damage(int result)
{
    return result == SQLITE_CORRUPT || result == SQLITE_IOERR;
}

/* Binds the columns of the row that `query` is at, from parameter `first` on. */
static int pass_on(sqlite3_stmt *query, sqlite3_stmt *insert, int first, int count)
{
    int result = SQLITE_OK;
    for (int i = 0; i < count && result == SQLITE_OK; i++)
        result = sqlite3_bind_value(insert, first + i, sqlite3_column_value(query, i));
    return result;
}

/* Leaves the parameters as they were if that part of the record is lost. */
static int fetch(sqlite3_stmt *query, sqlite3_int64 rowid, sqlite3_stmt *insert, int first)
{
    sqlite3_bind_int64(query, 1, rowid);
    int result = sqlite3_step(query);
    if (result == SQLITE_ROW)
        result = pass_on(query, insert, first, sqlite3_column_count(query));
    sqlite3_reset(query);
    return result == SQLITE_DONE || is_damage(result) ? SQLITE_OK : result;
}

static int copy_record(sqlite3_stmt *const *statements)
{
    sqlite3_stmt *insert = statements[INSERT];
    sqlite3_int64 rowid = sqlite3_column_int64(statements[KEYS], 2);
    sqlite3_bind_int(insert, KIND_AT, RECORD_JOURNAL); /* which recovery never skips */
    sqlite3_bind_int(insert, CHECKSUM_AT, 0);
    sqlite3_bind_zeroblob(insert, DATA_AT, 0);
    int result = pass_on(statements[KEYS], insert, MODEL_AT, 2);
    if (result == SQLITE_OK)
        result = fetch(statements[HEAD], rowid, insert, KIND_AT);
    if (result == SQLITE_OK)
        result = fetch(statements[DATA], rowid, insert, DATA_AT);
    if (result != SQLITE_OK)
        return result;
    sqlite3_step(insert);
    return sqlite3_reset(insert);
}

static int copy_listed(sqlite3 *from, sqlite3 *to, const char *keys)
{
    const char *const texts[STATEMENTS] = {
        [KEYS] = keys,
        [HEAD] = "SELECT kind, checksum FROM records WHERE rowid = ?1",
        [DATA] = "SELECT data FROM records WHERE rowid = ?1",
        [INSERT] = "INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5)",
    };
    sqlite3_stmt *statements[STATEMENTS] = {0};
    int result = sqlite3_exec(to, "BEGIN", NULL, NULL, NULL);
    for (size_t i = 0; i < STATEMENTS && result == SQLITE_OK; i++)
        result = sqlite3_prepare_v2(i == INSERT ? to : from, texts[i], -1, &statements[i], NULL);
    while (result == SQLITE_OK && (result = sqlite3_step(statements[KEYS])) == SQLITE_ROW)
        result = copy_record(statements);
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(statements[i]);
    if (result == SQLITE_DONE)
        return sqlite3_exec(to, "COMMIT", NULL, NULL, NULL);
    sqlite3_exec(to, "ROLLBACK", NULL, NULL, NULL);
    return result;
}

/* The index and the table each list every record. One list must be whole, or a loss is unseen. */
static int copy_records(sqlite3 *from, sqlite3 *to)
{
    int result = copy_listed(from, to, "SELECT model, serial, rowid FROM records ORDER BY 1, 2");
    if (is_damage(result))
        result = copy_listed(from, to, "SELECT model, serial, rowid FROM records NOT INDEXED");
    return result;
}

/* Rows behind a damaged page are lost. */
static int copy_table(sqlite3 *from, sqlite3 *to, const char *reading, const char *writing)
{
    sqlite3_stmt *query = NULL, *insert = NULL;
    int result = sqlite3_prepare_v2(from, reading, -1, &query, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(to, writing, -1, &insert, NULL);
    while (result == SQLITE_OK && (result = sqlite3_step(query)) == SQLITE_ROW &&
           (result = pass_on(query, insert, 1, sqlite3_column_count(query))) == SQLITE_OK) {
        sqlite3_step(insert);
        result = sqlite3_reset(insert);
    }
    sqlite3_finalize(query);
    sqlite3_finalize(insert);
    return result == SQLITE_DONE || result == SQLITE_CORRUPT ? SQLITE_OK : result;
}

int salvage_all(sqlite3 *from, sqlite3 *to)
{
    static const char list_the_unlisted[] =
        "INSERT OR IGNORE INTO models SELECT DISTINCT model, '?', '?', 0, 0, 0, NULL, NULL, NULL"
        " FROM records; COMMIT";
    int result = copy_records(from, to);
    if (result == SQLITE_OK)
        result = sqlite3_exec(to, "BEGIN", NULL, NULL, NULL);
    if (result == SQLITE_OK)
        result = copy_table(from, to, "SELECT * FROM snapshots",
                            "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    if (result == SQLITE_OK)
        result = copy_table(from, to, "SELECT * FROM models",
                            "INSERT OR IGNORE INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    return result == SQLITE_OK ? sqlite3_exec(to, list_the_unlisted, NULL, NULL, NULL) : result;
}
