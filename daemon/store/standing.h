/* How a model stood, as the tables of models and of snapshots both hold it. */
#pragma once

#include <stdint.h>

struct standing {
    int64_t time; /* of its latest change, in milliseconds since 1970 */
    uint64_t seen, drifts;
    double recent, baseline; /* its error and the better baseline's, or NaN */
};

#define STANDING_COLUMNS                                                                   \
    "time INTEGER NOT NULL, seen INTEGER NOT NULL, drifts INTEGER NOT NULL, recent REAL, " \
    "baseline REAL"

struct sqlite3_stmt;

/* From column or parameter `first` on. */
struct standing standing_read(struct sqlite3_stmt *statement, int first);
void standing_bind(struct sqlite3_stmt *statement, int first, const struct standing *standing);
