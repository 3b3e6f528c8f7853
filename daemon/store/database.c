#include "daemon/store/database.h"

#include "daemon/log.h"
#include "daemon/store/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT_VERSION 1
#define APPLICATION_ID 0x6c726e64 /* "lrnd" */
#define SPELL_EXPANDED(number) #number
#define SPELL(number) SPELL_EXPANDED(number)

static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE;"
                               "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA secure_delete = FAST;"
                               "PRAGMA journal_size_limit = 16777216;";

static const char schema[] =
    "BEGIN;"
    "CREATE TABLE records ("
    "    model TEXT NOT NULL,"
    "    serial INTEGER NOT NULL,"
    "    kind INTEGER NOT NULL,"
    "    checksum INTEGER NOT NULL,"
    "    data BLOB NOT NULL,"
    "    UNIQUE (model, serial));"
    "PRAGMA application_id = " SPELL(APPLICATION_ID) ";"
                                                     "PRAGMA user_version = " SPELL(
                                                         FORMAT_VERSION) ";"
                                                                         "COMMIT;";

enum statement { BEGIN, COMMIT, INSERT, TRIM, NAMES, READ, STATEMENTS };

static const char *const statement_texts[STATEMENTS] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [INSERT] = "INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3, ?4, ?5)",
    [TRIM] = "DELETE FROM records WHERE model = ?1 AND serial < ?2",
    [NAMES] = "SELECT DISTINCT model FROM records",
    [READ] = "SELECT serial, kind, checksum, data FROM records WHERE model = ?1 ORDER BY serial",
};

struct database {
    sqlite3 *sqlite;
    sqlite3_stmt *statements[STATEMENTS];
};

struct change *change_new(const char *model)
{
    struct change *change = heap_zeroed(sizeof *change + strlen(model) + 1);
    if (change)
        memcpy(change->model, model, strlen(model) + 1);
    return change;
}

void changes_free(struct change *changes)
{
    for (struct change *next; changes; changes = next) {
        next = changes->next;
        for (size_t i = 0; i < changes->count; i++)
            buffer_free(&changes->records[i].data);
        heap_free(changes);
    }
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        buffer_free(&history->records[i].data);
    heap_free(history->records);
    *history = (struct history){0};
}

/* SQLite says "disk I/O error" of a quota and of a dead disk alike. Gives 0 if that is all. */
static int system_cause(sqlite3 *sqlite)
{
    int code = sqlite3_errcode(sqlite), cause = 0;
    if (code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
        return 0;
    sqlite3_file *log = NULL; /* it alone remembers why a COMMIT failed */
    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(sqlite);
}

static bool fail_sqlite(const struct database *database, struct error *error)
{
    int cause = system_cause(database->sqlite);
    if (sqlite3_errcode(database->sqlite) == SQLITE_NOMEM)
        return FAIL_MEMORY(error);
    if (cause)
        return FAIL(error, ERROR_STORAGE_FAILED, "%s (%s)", sqlite3_errmsg(database->sqlite),
                    strerror(cause));
    return FAIL(error, ERROR_STORAGE_FAILED, "%s", sqlite3_errmsg(database->sqlite));
}

static bool execute(struct database *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(database, error);
}

/* Resets a statement whose last step gave `result`, and says whether it ran to its end. */
static bool conclude(struct database *database, sqlite3_stmt *statement, int result,
                     struct error *error)
{
    bool done = result == SQLITE_DONE || fail_sqlite(database, error);
    sqlite3_reset(statement);
    return done;
}

static bool run(struct database *database, enum statement which, struct error *error)
{
    sqlite3_stmt *statement = database->statements[which];
    return conclude(database, statement, sqlite3_step(statement), error);
}

static sqlite3_stmt *for_model(struct database *database, enum statement which, const char *model)
{
    sqlite3_bind_text(database->statements[which], 1, model, -1, SQLITE_STATIC);
    return database->statements[which];
}

/* Looks before anything is written, so that a file which is not ours stays untouched. */
static bool check_format(struct database *database, bool *empty, struct error *error)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(database->sqlite,
                           "SELECT application_id, user_version, (SELECT count(*) FROM "
                           "sqlite_schema) FROM pragma_application_id, pragma_user_version",
                           -1, &query, NULL) != SQLITE_OK)
        return fail_sqlite(database, error);
    bool read = sqlite3_step(query) == SQLITE_ROW || fail_sqlite(database, error);
    int application = sqlite3_column_int(query, 0), version = sqlite3_column_int(query, 1);
    *empty = sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);
    if (!read || *empty)
        return read;
    if (application != APPLICATION_ID)
        return FAIL(error, ERROR_STORAGE_FAILED, "learnd.db is another program's database");
    return version == FORMAT_VERSION ||
           FAIL(error, ERROR_STORAGE_FAILED,
                "it has format %d and this learnd reads format %d; install a newer learnd", version,
                FORMAT_VERSION);
}

static bool set_up(struct database *database, const char *path, struct error *error)
{
    /* Samples are private, and SQLite would let everyone read a file that it creates. */
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);

    bool empty = false;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &database->sqlite, flags, NULL) != SQLITE_OK)
        return fail_sqlite(database, error);
    if (!check_format(database, &empty, error) || !execute(database, settings, error) ||
        (empty && !execute(database, schema, error)))
        return false;
    for (size_t i = 0; i < STATEMENTS; i++)
        if (sqlite3_prepare_v2(database->sqlite, statement_texts[i], -1, &database->statements[i],
                               NULL) != SQLITE_OK)
            return fail_sqlite(database, error);
    return true;
}

static struct database *open_file(const char *path, struct error *error)
{
    struct database *database = heap_zeroed(sizeof *database);
    if (database ? set_up(database, path, error) : FAIL_MEMORY(error))
        return database;
    database_close(database);
    return NULL;
}

struct paths {
    char live[PATH_MAX], copy[PATH_MAX], damaged[PATH_MAX];
};

/* Afterwards neither file has a write-ahead log, which renaming would give to the other. */
static bool copy_readable(struct database *damaged, const char *path, struct error *error)
{
    static const char end_log[] = "PRAGMA journal_mode = DELETE";
    unlink(path);
    struct database *copy = open_file(path, error);
    if (!copy)
        return false;
    int result = salvage_records(damaged->sqlite, copy->sqlite);
    bool good = result == SQLITE_OK
                    ? execute(copy, end_log, error) && execute(damaged, end_log, error)
                    : FAIL(error, ERROR_STORAGE_FAILED, "%s", sqlite3_errstr(result));
    database_close(copy);
    return good;
}

/* There is a learnd.db at every moment. SQLite syncs the folder when it starts the next log. */
static bool swap_in_copy(const struct paths *paths, struct error *error)
{
    unlink(paths->damaged);
    return (link(paths->live, paths->damaged) == 0 && rename(paths->copy, paths->live) == 0) ||
           FAIL(error, ERROR_STORAGE_FAILED, "%s", strerror(errno));
}

struct database *database_open(const char *folder, struct error *error)
{
    struct paths paths;
    snprintf(paths.live, sizeof paths.live, "%s/learnd.db", folder);
    snprintf(paths.copy, sizeof paths.copy, "%s/learnd.db.copy", folder);
    snprintf(paths.damaged, sizeof paths.damaged, "%s/learnd.db.damaged", folder);
    struct database *database = open_file(paths.live, error);
    if (!database || !salvage_needed(database->sqlite))
        return database;

    bool copied = copy_readable(database, paths.copy, error);
    database_close(database);
    if (!copied || !swap_in_copy(&paths, error)) {
        unlink(paths.copy);
        error_prefix(error, "learnd.db is damaged, and cannot be rebuilt");
        return NULL;
    }
    log_line(LOG_WARNING, "learnd.db was damaged, and is rebuilt; the old file is %s",
             paths.damaged);
    return open_file(paths.live, error);
}

void database_close(struct database *database)
{
    if (!database)
        return;
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(database->statements[i]);
    sqlite3_close(database->sqlite);
    heap_free(database);
}

static int64_t checksum(const char *model, int64_t serial, const struct record *record)
{
    uint64_t seed = XXH3_64bits_withSeed(model, strlen(model), 2 * (uint64_t)serial + record->kind);
    return (int64_t)XXH3_64bits_withSeed(record->data.bytes, record->data.size, seed);
}

static bool insert(struct database *database, const char *model, const struct record *record,
                   struct error *error)
{
    for (int64_t serial = record->serial; serial < record->serial + record->copies; serial++) {
        sqlite3_stmt *statement = for_model(database, INSERT, model);
        sqlite3_bind_int64(statement, 2, serial);
        sqlite3_bind_int(statement, 3, (int)record->kind);
        sqlite3_bind_int64(statement, 4, checksum(model, serial, record));
        sqlite3_bind_blob64(statement, 5, record->data.bytes, record->data.size, SQLITE_STATIC);
        if (!run(database, INSERT, error))
            return false;
    }
    return true;
}

static bool apply(struct database *database, const struct change *change, struct error *error)
{
    if (change->keep_from > 0) {
        sqlite3_bind_int64(for_model(database, TRIM, change->model), 2, change->keep_from);
        if (!run(database, TRIM, error))
            return false;
    }
    for (size_t i = 0; i < change->count; i++)
        if (!insert(database, change->model, &change->records[i], error))
            return false;
    return true;
}

bool database_commit(struct database *database, const struct change *changes, struct error *error)
{
    bool good = run(database, BEGIN, error);
    for (const struct change *change = changes; change && good; change = change->next)
        good = apply(database, change, error);
    good = good && run(database, COMMIT, error);
    /* After a full disk SQLite may have rolled back already. */
    if (!sqlite3_get_autocommit(database->sqlite))
        sqlite3_exec(database->sqlite, "ROLLBACK", NULL, NULL, NULL);
    return good;
}

bool database_names(struct database *database, struct buffer *names, struct error *error)
{
    sqlite3_stmt *statement = database->statements[NAMES];
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(statement, 0);
        if (!name)
            break;
        buffer_append(names, name, strlen(name) + 1);
    }
    return conclude(database, statement, result, error) && (!names->failed || FAIL_MEMORY(error));
}

static struct record read_record(sqlite3_stmt *statement, const char *model)
{
    struct record record = {.serial = sqlite3_column_int64(statement, 0)};
    const void *data = sqlite3_column_blob(statement, 3);
    buffer_append(&record.data, data, data ? (size_t)sqlite3_column_bytes(statement, 3) : 0);
    /* The checksum tells the kind better than the column, which may be what is damaged. */
    for (record.kind = RECORD_CHECKPOINT; record.kind <= RECORD_JOURNAL; record.kind++) {
        record.intact =
            checksum(model, record.serial, &record) == sqlite3_column_int64(statement, 2);
        if (record.intact)
            return record;
    }
    record.kind = sqlite3_column_int(statement, 1) ? RECORD_JOURNAL : RECORD_CHECKPOINT;
    return record;
}

bool database_read(struct database *database, const char *model, struct history *history,
                   struct error *error)
{
    sqlite3_stmt *statement = for_model(database, READ, model);
    struct buffer records = {0};
    bool fits = true;
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW &&
           (fits = buffer_reserve(&records, sizeof(struct record)))) {
        struct record record = read_record(statement, model);
        buffer_append(&records, &record, sizeof record);
        if (!(fits = !record.data.failed && sqlite3_errcode(database->sqlite) != SQLITE_NOMEM))
            break;
    }
    *history = (struct history){(void *)records.bytes, records.size / sizeof(struct record)};
    bool read = conclude(database, statement, result, error);
    return fits ? read : FAIL_MEMORY(error);
}
