/* Calls as bytes: a method's name, its params, the next method's name, and so on. */
#pragma once

#include "daemon/api/call.h"

struct script {
    struct text rest;
    msgpack_zone zone;

    /* The latest call. */
    struct text method, packed_params;
    msgpack_object params;
};

struct script script_open(struct text bytes);
void script_close(struct script *script);

/* These are false at the end, and where the bytes stop making sense. */
bool script_next_value(struct script *script, msgpack_object *value);
bool script_next_call(struct script *script);

/* Makes the remaining calls on a model as a replay does: with no disk, and with the clock at 0. */
void script_play(struct script *script, struct model *model, struct workspace *work);

/* One for each vector target that this processor has; any number picks one of them. */
struct workspace *script_workspace(size_t number);
