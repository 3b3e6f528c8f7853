/* The table of methods. */
#pragma once

#include "daemon/api/call.h"

enum method_trait {
    METHOD_CHANGES = 1,  /* it takes its turn, needs a working disk, and is answered once durable */
    METHOD_CREATES = 2,  /* the model need not exist */
    METHOD_DESTROYS = 4, /* the model may be damaged */
    METHOD_LONG = 8,     /* it only reads, but in slices, so it takes its turn too */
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

/* Journals a call that has changed its model. */
void call_record(struct call *call);

#define CALL_FAIL(call, ...) (error_set(&(call)->error, __VA_ARGS__), CALL_FAILED)
#define CALL_FAIL_MEMORY(call) (error_set_memory(&(call)->error), CALL_FAILED)
