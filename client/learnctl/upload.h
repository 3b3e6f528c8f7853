/* Sends batches to `learn` without waiting for each commit, and adds up the replies. */
#pragma once

#include "client/learnctl/batch.h"
#include "client/learnctl/refusals.h"
#include "client/learnctl/session.h"

/* Enough to keep the daemon learning while it commits. */
enum { UPLOAD_WINDOW = 16 };

struct upload {
    struct session *session;
    struct refusals *refusals;
    uint64_t learned, duplicates, seen;
    size_t in_flight;
    struct flight {
        uint32_t id;
        size_t count; /* 0 if the slot is free */
        struct place places[BATCH_ROWS];
    } flights[UPLOAD_WINDOW];
};

bool upload_send(struct upload *upload, const struct batch *batch);

/* Waits for every reply, even after one that is an error, so that the totals are true. */
bool upload_settle(struct upload *upload);

/* Rows that were sent and not answered: they may or may not have been learnt. */
uint64_t upload_unanswered(const struct upload *upload);
