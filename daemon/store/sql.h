/* For the store's own files: the schema, the statements, and how to run one. */
#pragma once

#include "daemon/store/database.h"

#include <sqlite3.h>
#include <stddef.h>

enum statement {
    SQL_BEGIN,
    SQL_COMMIT,
    SQL_ROLLBACK,
    SQL_PUT_MODEL,
    SQL_REMOVE_MODEL,
    SQL_MODEL_TIME,
    SQL_LIST,
    SQL_LIST_WORST,
    SQL_COUNT,
    SQL_ADD_RECORD,
    SQL_READ_RECORDS,
    SQL_NEXT_SERIAL,
    SQL_TRIM_RECORDS,
    SQL_ADD_SNAPSHOT,
    SQL_READ_SNAPSHOTS,
    SQL_FORGET_SNAPSHOT,
    SQL_FORGET_SNAPSHOTS,
    STATEMENTS,
};

struct database {
    sqlite3 *sqlite;
    sqlite3_stmt *statements[STATEMENTS];
    size_t backups; /* under way, which hold on to `sqlite` */
    bool damaged;
    int64_t next_mending; /* no attempt is made before this time */
    char path[];
};

extern const char sql_schema[];

bool sql_prepare_all(struct database *database, struct error *error);

/* The statement, with `model` as its first parameter. */
sqlite3_stmt *sql_for_model(struct database *database, enum statement which, const char *model);

/* Runs a statement that gives no rows. */
bool sql_run(sqlite3_stmt *statement, struct error *error);

/* Runs one that gives a number; no row, or NULL, is 0. */
bool sql_integer(sqlite3_stmt *statement, int64_t *integer, struct error *error);

/* Resets a statement whose last step gave `result`, and says whether that was no error. */
bool sql_conclude(sqlite3_stmt *statement, int result, struct error *error);

bool sql_execute(sqlite3 *sqlite, const char *sql, struct error *error);

/* The write-ahead log, or NULL if none is open. */
sqlite3_file *sql_log_file(sqlite3 *sqlite);

/* Reports the connection's latest error, and is false. */
bool sql_fail(sqlite3 *sqlite, struct error *error);
