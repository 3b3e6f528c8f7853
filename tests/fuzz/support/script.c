#include "tests/fuzz/support/script.h"

#include "daemon/api/methods.h"
#include "proto/frame.h"
#include "proto/value.h"
#include "tests/fuzz/support/require.h"

struct script script_open(struct text bytes)
{
    struct script script = {.rest = bytes};
    REQUIRE(msgpack_zone_init(&script.zone, MSGPACK_ZONE_CHUNK_SIZE));
    return script;
}

void script_close(struct script *script)
{
    msgpack_zone_destroy(&script->zone);
}

bool script_next_value(struct script *script, msgpack_object *value)
{
    struct frame frame = {0};
    struct error ignored;
    return frame_scan(&frame, script->rest, FRAME_REQUEST_LIMITS, &ignored) == FRAME_WHOLE &&
           frame_decode(&script->rest, &script->zone, value, &ignored);
}

bool script_next_call(struct script *script)
{
    msgpack_object method;
    if (!script_next_value(script, &method) || method.type != MSGPACK_OBJECT_STR)
        return false;
    script->method = value_text(&method);
    script->packed_params = script->rest;
    bool whole = script_next_value(script, &script->params);
    script->packed_params.size -= script->rest.size;
    return whole;
}

void script_play(struct script *script, struct model *model, struct workspace *work)
{
    struct service service = {.policy = &POLICY_DEFAULTS, .work = work};
    struct call call;
    struct entry *entry = heap_zeroed(sizeof *entry + 1);
    REQUIRE(entry);
    entry->model = model;
    call_init(&call, &service, NULL);
    call.replaying = true;
    while (script_next_call(script)) {
        if (!call_begin(&call, script->method, &script->params, script->packed_params))
            continue;
        call.entry = entry;
        enum progress progress;
        while ((progress = call.method->handler(&call)) == CALL_SLICED)
            call.started = true;
        if (progress == CALL_DONE && call.result.size > 0)
            require_well_formed(buffer_text(&call.result));
    }
    call_free(&call);
    heap_free(entry);
}

struct workspace *script_workspace(size_t number)
{
    static struct workspace *workspaces[8];
    static size_t count;
    for (; simd_available(count); count++)
        REQUIRE(workspaces[count] = workspace_new(simd_available(count)));
    REQUIRE(count > 0);
    return workspaces[number % count];
}
