/* Sends batches to `learn` without waiting for each commit, and adds up the replies.
 * Rows are numbered in the order sent, so their numbers do not depend on where batches end. */
#pragma once

#include "client/learnctl/batch.h"
#include "client/learnctl/refusals.h"
#include "client/learnctl/session.h"
#include "proto/limits.h"

/* Enough to keep the daemon learning while it commits. */
enum { UPLOAD_WINDOW = 16 };

/* The rest of a source holds the fingerprint. */
enum { UPLOAD_NAME_BYTES = LIMIT_SOURCE_BYTES - 17 };

struct upload {
    struct session *session;
    struct refusals *refusals;
    char source[LIMIT_SOURCE_BYTES + 1];
    uint64_t numbered;                  /* rows so far */
    uint64_t taken_before, seen_before; /* as this run began: of the source, and by the model */
    uint64_t learned, duplicates, seen; /* duplicates are rows that another run had sent */
    uint64_t recovered;                 /* of `learned`: taken before a reply was lost */
    uint64_t in_doubt; /* rows whose reply was lost, and whose second copy was refused */
    bool failed;
    size_t in_flight;
    struct flight {
        uint32_t id;
        uint64_t rows_before;
        size_t count; /* 0 if the slot is free */
        struct place places[BATCH_ROWS];
    } flights[UPLOAD_WINDOW];
};

/* Comes before the first batch. The input's fingerprint is part of the source, so that other input
 * under the same name is not taken for rows that were sent before. */
bool upload_begin(struct upload *upload, const char *name, uint64_t fingerprint);

bool upload_send(struct upload *upload, const struct batch *batch);

/* Waits for every reply, even after one that is an error, so that the totals are true. */
bool upload_settle(struct upload *upload);

/* The refusals in a lost reply cannot be had again, but the model's total betrays them. This moves
 * them from the rows learnt to those refused; call it once, at the end. */
void upload_reconcile(struct upload *upload);

/* Rows that were sent and not answered: they may or may not have been learnt. */
uint64_t upload_unanswered(const struct upload *upload);
