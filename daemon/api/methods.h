/* The table of methods. */
#pragma once

#include "daemon/api/call.h"

enum method_trait {
    METHOD_CHANGES = 1,  /* it takes its turn, needs a working disk, and is answered once durable */
    METHOD_CREATES = 2,  /* the model need not exist */
    METHOD_MENDS = 4,    /* the model may be damaged */
    METHOD_WHOLE = 8,    /* it only reads, but not between another's slices, so it takes its turn */
    METHOD_GROWS = 16,   /* it is refused at the limit on memory */
    METHOD_FETCHES = 32, /* it may use call_fetch, and is never sliced */
    METHOD_JOURNALLED = 64,
};

typedef enum progress method_handler(struct call *call);

struct method {
    struct text name;
    method_handler *handler;
    enum right right;
    unsigned arguments, traits;
};

const struct method *method_find(struct text name, struct error *error);

method_handler method_learn, method_label, method_predict;
method_handler method_status, method_weights, method_explain;
method_handler method_create, method_drop, method_list, method_ping, method_auth;
method_handler method_snapshot, method_snapshots, method_forget, method_restore;
method_handler method_export, method_import, method_backup;

/* Journals a call that has changed its model. */
void call_record(struct call *call);

/* Suspends a call until all changes so far are stored and `fetch` has run. If that fails, so does
 * the call; if not, its handler runs again. */
enum progress call_fetch(struct call *call, call_errand *fetch);

/* Gives the call an entry under the name that it asked for. A model must be installed at once. */
bool call_add_entry(struct call *call);

#define CALL_FAIL(call, ...) (error_set(&(call)->error, __VA_ARGS__), CALL_FAILED)
#define CALL_FAIL_MEMORY(call) (error_set_memory(&(call)->error), CALL_FAILED)
