#include "daemon/store/database.h"

#include "daemon/log.h"
#include "daemon/store/meter.h"
#include "daemon/store/salvage.h"
#include "daemon/store/sql.h"
#include "proto/clock.h"
#include "proto/heap.h"
#include "proto/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MENDING_PAUSE_MS = 10000 };
enum { APPLICATION_ID = 0x6c726e64 }; /* "lrnd" */

/* Before the first read, this spares SQLite a shared-memory file, for which a disk may be full. */
#define ALONE "PRAGMA locking_mode = EXCLUSIVE;"

/* This lets it open a file that has been cut short. */
#define LENIENT "PRAGMA writable_schema = ON;"

static const char settings[] = "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA secure_delete = FAST;"
                               "PRAGMA journal_size_limit = 16777216;";

/* Looks before anything is written, so that a file which is not ours stays untouched. */
static bool check_format(struct database *database, bool *empty, struct error *error)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(database->sqlite,
                           "SELECT application_id, user_version, (SELECT count(*) FROM "
                           "sqlite_schema) FROM pragma_application_id, pragma_user_version",
                           -1, &query, NULL) != SQLITE_OK)
        return sql_fail(database->sqlite, error);
    bool read = sqlite3_step(query) == SQLITE_ROW || sql_fail(database->sqlite, error);
    int application = sqlite3_column_int(query, 0), version = sqlite3_column_int(query, 1);
    *empty = sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);
    if (!read || *empty)
        return read;
    if (application != APPLICATION_ID)
        return FAIL(error, ERROR_STORAGE_FAILED, "learnd.db is another program's database");
    return version == LEARND_FORMAT ||
           FAIL(error, ERROR_STORAGE_FAILED,
                "it has format %d and this learnd reads format %d; install a newer learnd", version,
                LEARND_FORMAT);
}

static bool create_tables(sqlite3 *sqlite, struct error *error)
{
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
             APPLICATION_ID, LEARND_FORMAT);
    return sql_execute(sqlite, "BEGIN", error) && sql_execute(sqlite, sql_schema, error) &&
           sql_execute(sqlite, stamp, error);
}

/* A daemon killed before its sync leaves a commit that we can read, and a power cut could still
 * take. No reply may rest on that. */
static bool sync_recovered(sqlite3 *sqlite, struct error *error)
{
    sqlite3_file *log = sql_log_file(sqlite);
    return !log || log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
           FAIL(error, ERROR_STORAGE_FAILED, "its log cannot be synced: %s", strerror(errno));
}

static bool set_up(struct database *database, const char *path, const char *preamble,
                   struct error *error)
{
    memcpy(database->path, path, strlen(path));
    /* Samples are private, and SQLite would let everyone read a file that it creates. */
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);

    bool empty = false;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &database->sqlite, flags, NULL) != SQLITE_OK)
        return sql_fail(database->sqlite, error);
    return sql_execute(database->sqlite, preamble, error) &&
           check_format(database, &empty, error) &&
           sql_execute(database->sqlite, settings, error) &&
           (empty ? create_tables : sync_recovered)(database->sqlite, error) &&
           sql_prepare_all(database, error);
}

static struct database *open_file(const char *path, const char *preamble, struct error *error)
{
    struct database *database =
        meter_install() ? heap_zeroed(sizeof *database + strlen(path) + 1) : NULL;
    if (database ? set_up(database, path, preamble, error) : FAIL_MEMORY(error))
        return database;
    database_close(database);
    return NULL;
}

struct paths {
    const char *live;
    char copy[PATH_MAX], damaged[PATH_MAX];
};

/* Afterwards neither file has a write-ahead log, which renaming would give to the other. */
static bool copy_readable(struct database *damaged, const char *path, struct error *error)
{
    static const char end_log[] = "PRAGMA journal_mode = DELETE";
    unlink(path);
    struct database *copy = open_file(path, ALONE, error);
    if (!copy)
        return false;
    int result = salvage_all(damaged->sqlite, copy->sqlite);
    bool good = result == SQLITE_OK
                    ? sql_execute(copy->sqlite, end_log, error) &&
                          sql_execute(damaged->sqlite, end_log, error)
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

/* The old connection serves until the new one is open. Once its file is renamed, SQLite refuses to
 * write to it. */
static bool rebuild(struct database *database, struct error *error)
{
    struct paths paths = {.live = database->path};
    snprintf(paths.copy, sizeof paths.copy, "%s.copy", paths.live);
    snprintf(paths.damaged, sizeof paths.damaged, "%s.damaged", paths.live);
    struct database *fresh =
        copy_readable(database, paths.copy, error) && swap_in_copy(&paths, error)
            ? open_file(paths.live, ALONE, error)
            : NULL;
    if (!fresh) {
        unlink(paths.copy);
        return false;
    }
    struct database old = *database;
    *database = *fresh;
    *fresh = old;
    database_close(fresh);
    log_line(LOG_WARNING, "learnd.db was damaged, and is rebuilt; the old file is %s",
             paths.damaged);
    return true;
}

struct database *database_open(const char *folder, struct error *error)
{
    char path[PATH_MAX];
    struct stat file;
    snprintf(path, sizeof path, "%s/learnd.db", folder);
    if (stat(path, &file) == 0 && file.st_size == 0)
        log_line(LOG_WARNING, "learnd.db is an empty file, so there are no models");
    struct database *database = open_file(path, ALONE, error);
    if (database || error->code != ERROR_DAMAGED_FILE)
        return database;
    database = open_file(path, ALONE LENIENT, error);
    if (database && rebuild(database, error))
        return database;
    database_close(database);
    error_prefix(error, "learnd.db is damaged and cannot be rebuilt; go back to a backup");
    return NULL;
}

bool database_mend(struct database *database, const struct error *failure)
{
    struct error error;
    database->damaged |= failure->code == ERROR_DAMAGED_FILE;
    if (!database->damaged || database->backups > 0 || clock_ms() < database->next_mending)
        return false;
    bool mended = rebuild(database, &error);
    if (!mended)
        log_line(LOG_ERROR, "learnd.db is damaged, and cannot be rebuilt: %s", error.message);
    database->next_mending = clock_ms() + MENDING_PAUSE_MS;
    return mended;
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
