/* A model's history: checkpoints, and the journal between them. */
#pragma once

#include "daemon/store/database.h"
#include "proto/buffer.h"

enum record_kind { RECORD_CHECKPOINT, RECORD_JOURNAL };

struct record {
    int64_t serial;
    enum record_kind kind;
    int copies;    /* in writing: it takes this many serials */
    bool intact;   /* in reading: the checksum holds */
    bool squeezed; /* see squeeze.h */
    struct buffer data;
};

/* Newest first, with no gaps. */
struct history {
    struct record *records;
    size_t count;
};

/* One more than the model's highest serial. */
bool records_next_serial(struct database *database, const char *model, int64_t *serial,
                         struct error *error);

/* Reads back from `last` to a sound checkpoint and the one that stands in for it, or to a gap.
 * It replaces what was read before. */
bool records_read(struct database *database, const char *model, int64_t last,
                  struct history *history, struct error *error);
void history_free(struct history *history);

/* These two are parts of a commit. */
bool records_add(struct database *database, const char *model, const struct record *record,
                 struct error *error);

/* Deletes those from `first` up to `end` that no snapshot needs. */
bool records_trim(struct database *database, const char *model, int64_t first, int64_t end,
                  struct error *error);
