#include "daemon/store/sql.h"

#include "daemon/store/standing.h"

#include <string.h>

const char sql_schema[] = "CREATE TABLE models ("
                          "    name TEXT NOT NULL PRIMARY KEY,"
                          "    task TEXT NOT NULL,"
                          "    rule TEXT NOT NULL," STANDING_COLUMNS ","
                          "    memo BLOB) WITHOUT ROWID;"
                          "CREATE TABLE records ("
                          "    model TEXT NOT NULL,"
                          "    serial INTEGER NOT NULL,"
                          "    kind INTEGER NOT NULL,"
                          "    checksum INTEGER NOT NULL,"
                          "    data BLOB NOT NULL,"
                          "    UNIQUE (model, serial));"
                          "CREATE TABLE snapshots ("
                          "    model TEXT NOT NULL,"
                          "    name TEXT NOT NULL,"
                          "    first INTEGER NOT NULL,"
                          "    last INTEGER NOT NULL," STANDING_COLUMNS ","
                          "    PRIMARY KEY (model, name)) WITHOUT ROWID;";

/* No UTF-8 has the byte ff, so that bounds the names with a prefix. */
#define SELECTED                                                                          \
    " FROM models WHERE name >= max(?1, ?2, ?3) AND name < min(?1 || x'ff', ?2 || x'ff')" \
    " AND name <> ?3 AND instr(name, ?4) "
#define PAGE " LIMIT ?5 OFFSET ?6"

static const char *const texts[STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_COMMIT] = "COMMIT",
    [SQL_ROLLBACK] = "ROLLBACK",
    [SQL_PUT_MODEL] = "INSERT OR REPLACE INTO models VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    [SQL_REMOVE_MODEL] = "DELETE FROM models WHERE name = ?1",
    [SQL_MODEL_TIME] = "SELECT time FROM models WHERE name = ?1",
    [SQL_LIST] = "SELECT *" SELECTED "ORDER BY name" PAGE,
    /* Damaged models come first. Every model is bad at the start, so new ones come last. */
    [SQL_LIST_WORST] = "SELECT *" SELECTED "ORDER BY task <> '', seen < 100,"
                       " recent / max(baseline, 1e-300) DESC, name" PAGE,
    [SQL_COUNT] = "SELECT count(*)" SELECTED,
    [SQL_ADD_RECORD] = "INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3, ?4, ?5)",
    [SQL_READ_RECORDS] = "SELECT serial, kind, checksum, data FROM records"
                         " WHERE model = ?1 AND serial <= ?2 ORDER BY serial DESC",
    [SQL_NEXT_SERIAL] = "SELECT max(serial) + 1 FROM records WHERE model = ?1",
    [SQL_TRIM_RECORDS] =
        "DELETE FROM records WHERE model = ?1 AND serial >= ?2 AND serial < ?3 AND NOT EXISTS"
        " (SELECT 1 FROM snapshots WHERE model = ?1 AND serial BETWEEN first AND last)",
    [SQL_ADD_SNAPSHOT] =
        "INSERT OR REPLACE INTO snapshots VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    [SQL_READ_SNAPSHOTS] =
        "SELECT name, first, last, time, seen, drifts, recent, baseline FROM snapshots"
        " WHERE model = ?1 ORDER BY last, time",
    [SQL_FORGET_SNAPSHOT] =
        "DELETE FROM snapshots WHERE model = ?1 AND name = ?2 RETURNING first, last",
    [SQL_FORGET_SNAPSHOTS] = "DELETE FROM snapshots WHERE model = ?1",
};

bool sql_prepare_all(struct database *database, struct error *error)
{
    for (size_t i = 0; i < STATEMENTS; i++)
        if (sqlite3_prepare_v2(database->sqlite, texts[i], -1, &database->statements[i], NULL) !=
            SQLITE_OK)
            return sql_fail(database->sqlite, error);
    return true;
}

sqlite3_stmt *sql_for_model(struct database *database, enum statement which, const char *model)
{
    sqlite3_bind_text(database->statements[which], 1, model, -1, SQLITE_STATIC);
    return database->statements[which];
}

bool sql_run(sqlite3_stmt *statement, struct error *error)
{
    return sql_conclude(statement, sqlite3_step(statement), error);
}

bool sql_integer(sqlite3_stmt *statement, int64_t *integer, struct error *error)
{
    int result = sqlite3_step(statement);
    *integer = result == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sql_conclude(statement, result, error);
}

bool sql_conclude(sqlite3_stmt *statement, int result, struct error *error)
{
    sqlite3 *sqlite = sqlite3_db_handle(statement);
    /* A column that lacked memory reads as NULL, and only the error code tells. */
    bool good =
        (result == SQLITE_DONE || result == SQLITE_ROW) && sqlite3_errcode(sqlite) != SQLITE_NOMEM;
    if (!good)
        sql_fail(sqlite, error);
    return sqlite3_reset(statement) == SQLITE_OK ? good : good && sql_fail(sqlite, error);
}

bool sql_execute(sqlite3 *sqlite, const char *sql, struct error *error)
{
    return sqlite3_exec(sqlite, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(sqlite, error);
}

sqlite3_file *sql_log_file(sqlite3 *sqlite)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    return log && log->pMethods ? log : NULL;
}

/* SQLite says "disk I/O error" of a quota and of a dead disk alike. Gives 0 if that is all. */
static int system_cause(sqlite3 *sqlite)
{
    int code = sqlite3_errcode(sqlite), cause = 0;
    if (code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
        return 0;
    sqlite3_file *log = sql_log_file(sqlite); /* it alone remembers why a COMMIT failed */
    if (log)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(sqlite);
}

bool sql_fail(sqlite3 *sqlite, struct error *error)
{
    int cause = system_cause(sqlite);
    if (sqlite3_errcode(sqlite) == SQLITE_NOMEM)
        return FAIL_MEMORY(error);
    if (sqlite3_errcode(sqlite) == SQLITE_CORRUPT)
        return FAIL(error, ERROR_DAMAGED_FILE, "%s", sqlite3_errmsg(sqlite));
    if (cause)
        return FAIL(error, ERROR_STORAGE_FAILED, "%s (%s)", sqlite3_errmsg(sqlite),
                    strerror(cause));
    return FAIL(error, ERROR_STORAGE_FAILED, "%s", sqlite3_errmsg(sqlite));
}
