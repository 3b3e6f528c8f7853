#include "daemon/store/standing.h"

#include <math.h>
#include <sqlite3.h>

/* SQLite stores NaN as NULL. */
static double column_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}

struct standing standing_read(sqlite3_stmt *statement, int first)
{
    return (struct standing){
        .time = sqlite3_column_int64(statement, first),
        .seen = (uint64_t)sqlite3_column_int64(statement, first + 1),
        .drifts = (uint64_t)sqlite3_column_int64(statement, first + 2),
        .recent = column_number(statement, first + 3),
        .baseline = column_number(statement, first + 4),
    };
}

void standing_bind(sqlite3_stmt *statement, int first, const struct standing *standing)
{
    sqlite3_bind_int64(statement, first, standing->time);
    sqlite3_bind_int64(statement, first + 1, (int64_t)standing->seen);
    sqlite3_bind_int64(statement, first + 2, (int64_t)standing->drifts);
    sqlite3_bind_double(statement, first + 3, standing->recent);
    sqlite3_bind_double(statement, first + 4, standing->baseline);
}
