#include "daemon/store/catalogue.h"

#include "daemon/store/sql.h"

static sqlite3_stmt *selecting(struct database *database, enum statement which,
                               const struct selection *selection)
{
    const struct text texts[] = {selection->prefixes[0], selection->prefixes[1], selection->after,
                                 selection->part};
    sqlite3_stmt *statement = database->statements[which];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sqlite3_bind_text(statement, (int)i + 1, texts[i].size ? texts[i].bytes : "",
                          (int)texts[i].size, SQLITE_STATIC);
    return statement;
}

static const char *column_string(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

bool catalogue_visit(struct database *database, const struct selection *selection,
                     summary_visitor *visit, void *context, struct error *error)
{
    sqlite3_stmt *statement =
        selecting(database, selection->worst_first ? SQL_LIST_WORST : SQL_LIST, selection);
    sqlite3_bind_int64(statement, 5, (int64_t)selection->limit);
    sqlite3_bind_int64(statement, 6, (int64_t)selection->offset);
    bool fits = true;
    int result = SQLITE_DONE;
    while (fits && (result = sqlite3_step(statement)) == SQLITE_ROW) {
        struct summary summary = {
            column_string(statement, 0),
            column_string(statement, 1),
            column_string(statement, 2),
            standing_read(statement, 3),
            {sqlite3_column_blob(statement, 8), (size_t)sqlite3_column_bytes(statement, 8)}};
        fits = summary.name && summary.task && summary.rule && visit(context, &summary);
    }
    return sql_conclude(statement, result, error) && (fits || FAIL_MEMORY(error));
}

bool catalogue_count(struct database *database, const struct selection *selection, uint64_t *count,
                     struct error *error)
{
    return sql_integer(selecting(database, SQL_COUNT, selection), (int64_t *)count, error);
}

bool catalogue_time(struct database *database, const char *model, int64_t *time,
                    struct error *error)
{
    return sql_integer(sql_for_model(database, SQL_MODEL_TIME, model), time, error);
}

bool catalogue_put(struct database *database, const struct summary *summary, struct error *error)
{
    sqlite3_stmt *statement = sql_for_model(database, SQL_PUT_MODEL, summary->name);
    sqlite3_bind_text(statement, 2, summary->task, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 3, summary->rule, -1, SQLITE_STATIC);
    standing_bind(statement, 4, &summary->standing);
    sqlite3_bind_blob(statement, 9, summary->memo.bytes, (int)summary->memo.size, SQLITE_STATIC);
    return sql_run(statement, error);
}

bool catalogue_remove(struct database *database, const char *model, struct error *error)
{
    return sql_run(sql_for_model(database, SQL_REMOVE_MODEL, model), error);
}
