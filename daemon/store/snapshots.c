#include "daemon/store/snapshots.h"

#include "daemon/store/records.h"
#include "daemon/store/sql.h"

#include <stdio.h>

static struct snapshot read_snapshot(sqlite3_stmt *statement, const char *name)
{
    struct snapshot snapshot = {
        .first = sqlite3_column_int64(statement, 1),
        .last = sqlite3_column_int64(statement, 2),
        .standing = standing_read(statement, 3),
    };
    snprintf(snapshot.name, sizeof snapshot.name, "%s", name);
    return snapshot;
}

bool snapshots_read(struct database *database, const char *model, struct snapshots *snapshots,
                    struct error *error)
{
    sqlite3_stmt *statement = sql_for_model(database, SQL_READ_SNAPSHOTS, model);
    struct buffer rows = {0};
    const char *name;
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW &&
           (name = (const char *)sqlite3_column_text(statement, 0))) {
        struct snapshot snapshot = read_snapshot(statement, name);
        buffer_append(&rows, &snapshot, sizeof snapshot);
    }
    snapshots_free(snapshots);
    *snapshots = (struct snapshots){(void *)rows.bytes, rows.size / sizeof(struct snapshot)};
    return sql_conclude(statement, result, error) && (!rows.failed || FAIL_MEMORY(error));
}

const struct snapshot *snapshots_find(const struct snapshots *snapshots, struct text name)
{
    for (size_t i = 0; i < snapshots->count; i++)
        if (text_is(name, snapshots->each[i].name))
            return &snapshots->each[i];
    return NULL;
}

void snapshots_free(struct snapshots *snapshots)
{
    heap_free(snapshots->each);
    *snapshots = (struct snapshots){0};
}

bool snapshots_add(struct database *database, const char *model, const struct snapshot *snapshot,
                   struct error *error)
{
    sqlite3_stmt *statement = sql_for_model(database, SQL_ADD_SNAPSHOT, model);
    sqlite3_bind_text(statement, 2, snapshot->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, snapshot->first);
    sqlite3_bind_int64(statement, 4, snapshot->last);
    standing_bind(statement, 5, &snapshot->standing);
    return sql_run(statement, error);
}

bool snapshots_forget(struct database *database, const char *model, const char *name, int64_t end,
                      struct error *error)
{
    sqlite3_stmt *statement = sql_for_model(database, SQL_FORGET_SNAPSHOT, model);
    sqlite3_bind_text(statement, 2, name, -1, SQLITE_STATIC);
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW)
        return sql_conclude(statement, result, error);
    int64_t first = sqlite3_column_int64(statement, 0), last = sqlite3_column_int64(statement, 1);
    return sql_conclude(statement, result, error) &&
           records_trim(database, model, first, last < end ? last + 1 : end, error);
}

bool snapshots_forget_all(struct database *database, const char *model, struct error *error)
{
    return sql_run(sql_for_model(database, SQL_FORGET_SNAPSHOTS, model), error);
}
