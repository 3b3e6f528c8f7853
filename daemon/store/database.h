/* The SQLite file. Any failure leaves it as it was after the last commit.
 *
 * Format 1 is one table, `records`. A model's history is its records in order of `serial`, which
 * has no gaps. A checkpoint holds the whole model (learn/checkpoint.h). A journal record holds the
 * calls made since the record before it, each a MessagePack method name, time and params. The
 * checksum is XXH3-64 of the data, seeded by XXH3-64 of the model's name, which is in turn seeded
 * by 2 * serial + kind. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <stdint.h>

enum record_kind { RECORD_CHECKPOINT, RECORD_JOURNAL };

struct record {
    int64_t serial;
    enum record_kind kind;
    int copies;  /* in writing: it takes this many serials */
    bool intact; /* in reading: the checksum holds */
    struct buffer data;
};

/* What one commit does to one model. */
struct change {
    struct change *prev, *next;
    int64_t keep_from; /* records with a lower serial are deleted first */
    size_t count;
    struct record records[3];
    char model[];
};

struct history {
    struct record *records;
    size_t count;
};

struct change *change_new(const char *model);
void changes_free(struct change *changes);

/* A file with damaged pages is first replaced by a copy of what can be read. */
struct database *database_open(const char *folder, struct error *error);
void database_close(struct database *database);

/* Applies a list of changes, all or none, and returns once they are on disk. Applying them again
 * does no harm, so a commit whose outcome is in doubt can be retried. */
bool database_commit(struct database *database, const struct change *changes, struct error *error);

/* Appends every model's name, each ending in NUL. */
bool database_names(struct database *database, struct buffer *names, struct error *error);

bool database_read(struct database *database, const char *model, struct history *history,
                   struct error *error);
void history_free(struct history *history);
