#include "daemon/store/change.h"

#include "daemon/store/sql.h"
#include "daemon/store/squeeze.h"

struct change *change_new(const char *model, struct text memo)
{
    size_t name_size = strlen(model) + 1;
    struct change *change = heap_zeroed(sizeof *change + name_size + memo.size);
    if (!change)
        return NULL;
    change->summary.name = memcpy(change->model, model, name_size);
    if (memo.size > 0)
        change->summary.memo =
            (struct text){memcpy(change->model + name_size, memo.bytes, memo.size), memo.size};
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

size_t changes_size(const struct change *changes)
{
    size_t size = 0;
    for (const struct change *change = changes; change; change = change->next)
        for (size_t i = 0; i < change->count; i++)
            size += change->records[i].data.size;
    return size;
}

void changes_squeeze(struct change *changes)
{
    for (struct change *change = changes; change; change = change->next)
        for (size_t i = 0; i < change->count; i++)
            squeeze(&change->records[i]);
}

static bool apply(struct database *database, const struct change *change, struct error *error)
{
    const char *model = change->model;
    bool good =
        (!change->erases || (catalogue_remove(database, model, error) &&
                             snapshots_forget_all(database, model, error) &&
                             records_trim(database, model, INT64_MIN, INT64_MAX, error))) &&
        (!change->snapshot.name[0] || snapshots_add(database, model, &change->snapshot, error)) &&
        (!change->forgotten[0] ||
         snapshots_forget(database, model, change->forgotten, change->keep_from, error)) &&
        records_trim(database, model, change->kept_from, change->keep_from, error);
    for (size_t i = 0; i < change->count && good; i++)
        good = records_add(database, model, &change->records[i], error);
    return good && (!change->summary.task || catalogue_put(database, &change->summary, error));
}

bool changes_commit(struct database *database, const struct change *changes, struct error *error)
{
    bool good = sql_run(database->statements[SQL_BEGIN], error);
    for (const struct change *change = changes; change && good; change = change->next)
        good = apply(database, change, error);
    good = good && sql_run(database->statements[SQL_COMMIT], error);
    /* After a full disk SQLite may have rolled back already. This takes no memory, and must not
     * fail, or no later commit could begin. */
    if (!sqlite3_get_autocommit(database->sqlite))
        sql_run(database->statements[SQL_ROLLBACK], &(struct error){0});
    return good;
}
