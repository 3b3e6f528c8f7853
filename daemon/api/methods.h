/* The table of methods. */
#pragma once

#include "daemon/api/call.h"
#include "proto/value.h"

enum method_trait {
    METHOD_CHANGES = 1 << 0, /* it takes its turn, needs the disk, and is answered once durable */
    METHOD_WHOLE = 1 << 1, /* it only reads, but not between another's slices: it takes its turn */
    METHOD_GROWS = 1 << 2, /* it needs room under the limit on memory */
    METHOD_FETCHES = 1 << 3, /* it may run errands, and is never sliced */
    METHOD_JOURNALLED = 1 << 4,

    /* What its model may be. */
    METHOD_CREATES = 1 << 5,       /* not there yet */
    METHOD_USES_TEMPLATE = 1 << 6, /* not there yet, if a template covers it */
    METHOD_MENDS = 1 << 7,         /* damaged */
    METHOD_DESTROYS = 1 << 8,      /* not loaded, for whatever reason */
    METHOD_NO_TEMPLATE = 1 << 9,   /* anything but a template */
    METHOD_NAMES_ONLY = 1 << 10,   /* anything at all, since it is not looked for */
};

typedef enum progress method_handler(struct call *call);

struct method {
    struct text name;
    method_handler *handler;
    enum right right;
    unsigned arguments, traits;
};

extern const struct method methods[];
extern const size_t method_count;

const struct method *method_find(struct text name, struct error *error);

method_handler method_learn, method_label, method_predict, method_record, method_subscribe;
method_handler method_status, method_weights, method_explain, method_trace;
method_handler method_create, method_set, method_drop, method_list, method_ping, method_auth;
method_handler method_snapshot, method_snapshots, method_forget, method_restore;
method_handler method_export, method_import, method_backup;
method_handler method_pause, method_resume, method_alarms, method_clear, method_renew;
method_handler method_challenge, method_promote, method_dismiss;

/* Journals a call that has changed its model. */
void call_record(struct call *call);

/* Suspends a call until all changes so far are stored and `fetch` has run. If that fails, so does
 * the call; if not, its handler runs again. */
enum progress call_fetch(struct call *call, call_errand *fetch);

/* The same for what is polled: the database may lack samples that no one has waited for. */
enum progress call_glance(struct call *call, call_errand *fetch);

/* The same, at once, on the rebuilder's thread, which has no database. */
enum progress call_rebuild(struct call *call, call_errand *rebuild);

static inline struct text call_model_name(const struct call *call)
{
    return value_text(call->arguments.values[ARGUMENT_MODEL]);
}

#define CALL_FAIL(call, ...) (error_set(&(call)->error, __VA_ARGS__), CALL_FAILED)
#define CALL_FAIL_MEMORY(call) (error_set_memory(&(call)->error), CALL_FAILED)
