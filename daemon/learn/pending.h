/* Rows that were predicted under an id and await their labels, oldest first. */
#pragma once

#include "daemon/learn/archive.h"
#include "daemon/learn/table.h"

enum pending_part {
    PENDING_ID,
    PENDING_ROW, /* as MessagePack */
    PENDING_PREDICTION,
    PENDING_SCORES,
    PENDING_OPINIONS,
    PENDING_HISTORY,
    PENDING_PARTS,
};

struct pending_row {
    UT_hash_handle hh;
    int64_t time; /* in milliseconds since 1970 */
    uint32_t sizes[PENDING_PARTS];
    char bytes[]; /* the parts, end to end */
};

struct pending {
    struct pending_row *rows;
    size_t bytes;
    uint64_t expired, evicted;
};

/* Replaces any row with the same id, and evicts the oldest beyond `most` rows or the limit on
 * bytes. False if memory ran out, and then nothing has changed. */
bool pending_add(struct pending *pending, const struct text parts[PENDING_PARTS], int64_t time,
                 uint32_t most);

struct pending_row *pending_find(const struct pending *pending, struct text id);
struct text pending_part(const struct pending_row *row, enum pending_part part);
void pending_remove(struct pending *pending, struct pending_row *row);

/* How many rows are from before that time, and their removal. */
uint32_t pending_overdue(const struct pending *pending, int64_t time);
void pending_expire(struct pending *pending, int64_t time);

void pending_archive(struct pending *pending, uint32_t most, struct archive *archive);
void pending_free(struct pending *pending);
