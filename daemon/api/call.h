/* One request on its way through a method. Every protocol turns its bytes into these.
 *
 * A call may be suspended, to wait for its model or the database, or between slices of a long
 * batch. Its `params` must stay where they are until it is done. */
#pragma once

#include "daemon/access/tokens.h"
#include "daemon/api/arguments.h"
#include "daemon/api/batch.h"
#include "daemon/api/service.h"
#include "daemon/learn/records/split.h"

enum progress {
    CALL_DONE,    /* see `result` */
    CALL_FAILED,  /* see `error`; nothing has changed that a repeat would change again */
    CALL_SLICED,  /* run it again when others have had a turn */
    CALL_WAITING, /* run it again when `turn` is woken */
};

struct call;

/* It runs on another thread, and leaves what it finds in call->fetched. */
typedef bool call_errand(struct call *call, struct database *database, struct error *error);

/* All of it is freed when the call ends. */
struct fetched {
    struct stored stored;
    struct model *model;
    struct buffer bytes;
    uint64_t count, total;  /* of a list */
    struct entry *stand_in; /* for a model that its template has not yet made */
    enum { SEED_UNKNOWN, SEED_NAMED, SEED_GONE } seed; /* of its template; `bytes` has the name */
    uint8_t seed_task;
    const struct wiring *wiring; /* of that template */
    bool newborn;                /* this call has made its entry */
    bool needless;               /* but has given it nothing to keep */
};

struct call {
    /* These last from one of a client's calls to the next. */
    struct turn turn;
    struct service *service;
    struct workspace *work;
    const struct grant *grant;
    struct buffer upload;      /* the pieces of an import so far */
    struct backup *backup;     /* which is being read */
    struct follower *follower; /* for `subscribe`; NULL if the protocol cannot carry events */

    const struct method *method;
    const msgpack_object *params; /* the map */
    struct text packed_params;    /* as sent, for the journal */
    struct arguments arguments;
    struct entry *entry;
    int64_t time; /* when it started, in milliseconds since 1970 */
    bool started, replaying;
    unsigned waits; /* for memory */
    struct batch batch;
    struct split split; /* of a flat record */
    uint64_t effort;    /* about how many nanoseconds the last run took */
    struct buffer result;
    struct error error;

    call_errand *fetch;
    struct errand errand;
    struct fetched fetched;
};

/* One `call` serves all of a client's requests in turn. */
void call_init(struct call *call, struct service *service, void (*wake)(struct turn *turn));
void call_free(struct call *call);

/* `params` is the array that holds one map. */
bool call_begin(struct call *call, struct text method, const msgpack_object *params,
                struct text packed_params);
enum progress call_run(struct call *call);

/* Whether the reply to this finished call must wait until its change is on disk. */
bool call_needs_commit(const struct call *call);

/* When its sample was taken if it says so, or else its own time. */
static inline int64_t call_date(const struct call *call)
{
    const msgpack_object *time = call->arguments.values[ARGUMENT_TIME];
    return time ? time->via.i64 / 1000000 : call->time;
}

/* Frees what the last call left behind. */
void call_release(struct call *call);
