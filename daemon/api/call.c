#include "daemon/api/call.h"

#include "daemon/api/methods.h"
#include "daemon/store/backup.h"
#include "proto/clock.h"
#include "proto/value.h"

/* What any call costs, beside the samples that its method counts. */
enum { OVERHEAD_NS = 300, REPLY_BYTE_NS = 2 };

static const msgpack_object *map_in(const msgpack_object *params)
{
    static const msgpack_object empty = {.type = MSGPACK_OBJECT_MAP};
    if (params->type != MSGPACK_OBJECT_ARRAY || params->via.array.size > 1)
        return NULL;
    const msgpack_object *map = params->via.array.size ? params->via.array.ptr : &empty;
    return map->type == MSGPACK_OBJECT_MAP ? map : NULL;
}

void call_init(struct call *call, struct service *service, void (*wake)(struct turn *turn))
{
    *call = (struct call){.turn.wake = wake,
                          .service = service,
                          .work = service->work,
                          .grant = tokens_default_grant(service->policy->tokens)};
}

void call_free(struct call *call)
{
    call_release(call);
    buffer_free(&call->upload);
    backup_free(call->backup);
}

bool call_begin(struct call *call, struct text method, const msgpack_object *params,
                struct text packed_params)
{
    call->entry = NULL;
    call->started = false;
    call->effort = OVERHEAD_NS;
    call->packed_params = packed_params;
    buffer_truncate(&call->result, 0);
    call->method = method_find(method, &call->error);
    if (!call->method)
        return false;
    call->params = map_in(params);
    if (!call->params)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "params must be an array holding one map");
    return arguments_read(&call->arguments, call->params, call->method->name.bytes,
                          call->method->arguments, &call->error);
}

/* This comes first, so that a client cannot tell which models exist beyond its reach. */
static bool check_grant(struct call *call)
{
    const struct method *method = call->method;
    const struct grant *grant = call->grant;
    const msgpack_object *model = call->arguments.values[ARGUMENT_MODEL];
    if (grant->right == RIGHT_NONE && method->right != RIGHT_NONE)
        return FAIL(&call->error, ERROR_UNAUTHENTICATED,
                    "this daemon needs a token; call auth first");
    if (grant->right < method->right)
        return FAIL(&call->error, ERROR_FORBIDDEN, "%s needs the right to %s; the token has %s",
                    method->name.bytes, right_name(method->right), right_name(grant->right));
    return !model || grant_covers(grant, value_text(model)) ||
           FAIL(&call->error, ERROR_FORBIDDEN,
                "the token is only for models whose names start with %s",
                QUOTE(text_of(grant->prefix)));
}

static bool find_model(struct call *call)
{
    unsigned traits = call->method->traits;
    if (!(call->method->arguments & TAKES(ARGUMENT_MODEL)))
        return true;
    struct text name = value_text(call->arguments.values[ARGUMENT_MODEL]);
    call->entry = registry_find(&call->service->registry, name);
    if (!call->entry && !(traits & METHOD_CREATES))
        return FAIL(&call->error, ERROR_NO_SUCH_MODEL, "there is no model %s; create it first",
                    QUOTE(name));
    if (call->entry && !call->entry->model && !(traits & METHOD_MENDS))
        return FAIL(&call->error, ERROR_DAMAGED_MODEL,
                    "what is stored for model %s is damaged, and the daemon's log says how; "
                    "restore it, import it or drop it",
                    QUOTE(name));
    return true;
}

/* A read that takes one step can go between the slices of another client's batch. */
static bool must_queue(const struct call *call)
{
    return call->entry &&
           ((call->method->traits & (METHOD_CHANGES | METHOD_WHOLE)) ||
            call->arguments.values[ARGUMENT_ROWS] || call->arguments.values[ARGUMENT_ID]);
}

static bool check_room(struct call *call)
{
    bool grows = call->method->traits & METHOD_GROWS ||
                 (call->arguments.values[ARGUMENT_ID] && call->arguments.values[ARGUMENT_X]);
    return (!call_needs_commit(call) || service_check(call->service, &call->error)) &&
           (!grows || service_check_memory(call->service, 0, &call->error));
}

static enum progress start(struct call *call)
{
    if (!check_grant(call) || !find_model(call))
        return CALL_FAILED;
    if (must_queue(call) && !queue_enter(&call->entry->queue, &call->turn))
        return CALL_WAITING;
    if (!check_room(call))
        return CALL_FAILED;
    call->time = clock_date_ms();
    enum progress progress = call->method->handler(call);
    call->started = true;
    return progress;
}

/* If the commit before an errand failed, what it read is out of date, and no ground for a change.
 */
static enum progress resume(struct call *call)
{
    if (call->method->traits & METHOD_FETCHES) {
        if (call_needs_commit(call) && !service_check(call->service, &call->error))
            return CALL_FAILED;
        if (!call->errand.succeeded) {
            call->error = call->errand.error;
            return CALL_FAILED;
        }
    }
    return call->method->handler(call);
}

static void conclude(struct call *call, enum progress progress)
{
    if (call->entry)
        queue_leave(&call->entry->queue, &call->turn);
    if (progress == CALL_FAILED)
        buffer_free(&call->upload);
    if (call->method->traits & METHOD_FETCHES) {
        snapshots_free(&call->fetched.snapshots);
        model_free(call->fetched.model);
        buffer_free(&call->fetched.bytes);
        call->fetched = (struct fetched){0};
    }
}

enum progress call_run(struct call *call)
{
    call->effort = OVERHEAD_NS;
    enum progress progress = call->started ? resume(call) : start(call);
    call->effort += call->result.size * REPLY_BYTE_NS;
    if (progress == CALL_DONE || progress == CALL_FAILED)
        conclude(call, progress);
    return progress;
}

static bool run_errand(struct errand *errand, struct database *database)
{
    struct call *call = OWNER_OF(errand, struct call, errand);
    return call->fetch(call, database, &errand->error);
}

static void on_errand_done(struct errand *errand)
{
    struct call *call = OWNER_OF(errand, struct call, errand);
    call->turn.wake(&call->turn);
}

enum progress call_fetch(struct call *call, call_errand *fetch)
{
    call->fetch = fetch;
    call->errand.run = run_errand;
    call->errand.done = on_errand_done;
    committer_send(&call->service->committer, &call->errand);
    return CALL_WAITING;
}

void call_record(struct call *call)
{
    struct ledger *ledger = &call->entry->ledger;
    if (call->batch.starved)
        ledger_abandon_journal(ledger);
    ledger_record(ledger, call->entry->model, call->method->name, call->time, call->packed_params);
    committer_note(&call->service->committer, call->entry);
}

bool call_needs_commit(const struct call *call)
{
    return call->method->traits & METHOD_CHANGES;
}

void call_release(struct call *call)
{
    buffer_free(&call->result);
    batch_release(&call->batch);
}
