/* Goes through the daemon's list of models, with one page of it in memory at a time. */
#pragma once

#include "client/learnctl/session.h"
#include "client/learnctl/verdict.h"
#include "proto/limits.h"

/* What the list says of one model. */
struct summary {
    char name[LIMIT_MODEL_NAME_BYTES + 1];
    uint64_t seen, drifts;
    int64_t time; /* of its latest change */
    double recent, baseline;
    bool classifies;
    enum verdict verdict;
};

struct summary summary_read(const msgpack_object *model);

struct listing {
    struct session *session; /* its command line gives the prefix, and --contains */
    bool worst_first;
    uint64_t limit; /* 0 for all */

    msgpack_object_array page; /* lasts until the session's next call */
    uint64_t total, listed;    /* that match; on the pages so far */
    bool more;                 /* than those, whatever the limit */
    char last_name[LIMIT_MODEL_NAME_BYTES + 1];
};

/* Fetches the next page, or the first. */
bool listing_turn(struct listing *listing);

static inline bool listing_goes_on(const struct listing *listing)
{
    return listing->more && listing->listed != listing->limit;
}

/* A sentence in place of an empty list. */
const char *listing_excuse(const struct invocation *given);
