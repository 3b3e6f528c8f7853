#include "daemon/api/call.h"

#include "daemon/api/clearance.h"
#include "daemon/api/methods.h"
#include "daemon/api/settler.h"
#include "daemon/store/backup.h"
#include "proto/clock.h"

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
    call->waits = 0;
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

static enum progress start(struct call *call)
{
    enum progress progress = clearance_seek(call);
    if (progress != CALL_DONE)
        return progress;
    call->time = clock_date_ms();
    progress = call->method->handler(call);
    call->started = true;
    return progress;
}

static enum progress resume(struct call *call)
{
    if (call->method->traits & METHOD_FETCHES && !call->errand.succeeded) {
        call->error = call->errand.error;
        return CALL_FAILED;
    }
    return call->method->handler(call);
}

/* A request that fails, or only asks, leaves no empty model behind. */
static void undo_birth(struct call *call)
{
    struct entry *entry = call->entry;
    if (entry->ledger.next_serial > 0 || entry->model->state.seen > 0)
        return;
    committer_disregard(&call->service->committer, entry);
    registry_remove(&call->service->registry, entry);
}

static void conclude(struct call *call, enum progress progress)
{
    struct fetched *fetched = &call->fetched;
    queue_leave(&call->turn);
    call->service->tally.calls[call->method - methods]++;
    if (progress == CALL_FAILED) {
        call->service->tally.failures[call->error.code]++;
        buffer_free(&call->upload);
    }
    if (call->started && call->entry)
        settler_heed(call->service, call->entry->model);
    if (call->entry && fetched->newborn && (progress == CALL_FAILED || fetched->needless))
        undo_birth(call);
    fetched->needless = false;
    if (call->method->traits & METHOD_FETCHES || fetched->model || fetched->stand_in ||
        fetched->seed || fetched->newborn) {
        stored_free(&fetched->stored);
        model_free(fetched->model);
        buffer_free(&fetched->bytes);
        entry_free(fetched->stand_in);
        wiring_free(fetched->wiring);
        *fetched = (struct fetched){0};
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
    return !call->fetch || call->fetch(call, database, &errand->error);
}

/* If the commit before it failed, what it read is out of date, and no ground for a change. */
static void on_errand_done(struct errand *errand)
{
    struct call *call = OWNER_OF(errand, struct call, errand);
    if (call_needs_commit(call) && !service_check(call->service, &errand->error))
        errand->succeeded = false;
    call->turn.wake(&call->turn);
}

static struct errand *errand_for(struct call *call, call_errand *fetch)
{
    call->fetch = fetch;
    call->errand.run = run_errand;
    call->errand.done = on_errand_done;
    return &call->errand;
}

enum progress call_fetch(struct call *call, call_errand *fetch)
{
    committer_send(&call->service->committer, errand_for(call, fetch));
    return CALL_WAITING;
}

enum progress call_glance(struct call *call, call_errand *fetch)
{
    committer_glance(&call->service->committer, errand_for(call, fetch));
    return CALL_WAITING;
}

enum progress call_rebuild(struct call *call, call_errand *rebuild)
{
    clerk_submit(&call->service->loader.rebuilder, errand_for(call, rebuild));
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
    buffer_free(&call->split.pairs);
}
