#include "daemon/api/replace.h"

#include "daemon/api/alarm.h"
#include "daemon/api/clearance.h"
#include "daemon/api/methods.h"
#include "daemon/learn/late.h"
#include "daemon/learn/records/station.h"
#include "daemon/models/versions.h"
#include "proto/pack.h"

bool replace_fetch_versions(struct call *call, struct database *database, struct error *error)
{
    return recovery_read_versions(database, call->entry->name, &call->fetched.stored, error);
}

/* Gives the name of the snapshot that keeps the old model, or NULL if memory ran out. */
static const char *succeed(struct call *call, struct model *heir, bool keep_pending)
{
    struct model *old = call->entry->model;
    struct change *change = sources_adopt(&heir->sources, &old->sources)
                                ? committer_snapshot(&call->service->committer, call->entry)
                                : NULL;
    if (!change)
        return NULL;
    versions_name_undo(&call->fetched.stored.snapshots, change);
    if (call->method->handler == method_promote)
        late_promote(old, heir);
    else if (keep_pending && !options_difference(&heir->options, &old->options))
        late_hand_over(old, heir);
    else
        late_forsake_stale_rows(heir, call->time);
    if (old->station) {
        station_free(heir->station);
        heir->station = old->station;
        old->station = NULL;
    }
    return change->snapshot.name;
}

/* A model that is wired stays so, and its records go on coming. Only an import brings wiring. */
static bool wire(struct call *call, struct model *heir)
{
    const struct model *old = call->entry->model;
    bool imports = call->arguments.values[ARGUMENT_DATA];
    if (old && (old->wiring != &no_wiring || !imports) && old->options.task == heir->options.task)
        return model_rewire(heir, old->wiring);
    return registry_route(&call->service->registry, text_of(call->entry->name), heir->wiring);
}

static bool install(struct call *call, bool keep_pending, const char **undo)
{
    struct entry *entry = call->entry;
    if (call->arguments.values[ARGUMENT_DATA] &&
        !clearance_check_streams(call, call->fetched.model->wiring))
        return false;
    if (!wire(call, call->fetched.model))
        return FAIL_MEMORY(&call->error);
    if (!entry->model)
        entry->ledger.next_serial = call->fetched.stored.next_serial;
    else if (!(*undo = succeed(call, call->fetched.model, keep_pending)))
        return FAIL_MEMORY(&call->error);
    committer_install(&call->service->committer, entry, call->fetched.model);
    call->fetched.model = NULL;
    return true;
}

bool replace_model(struct call *call, bool keep_pending)
{
    const char *undo = NULL;
    if (!call->entry || !call->entry->model)
        late_forsake_stale_rows(call->fetched.model, call->time);
    if (call->entry ? !install(call, keep_pending, &undo) : !clearance_add(call))
        return false;
    alarm_announce(call->service, call->entry->name, station_alarm(call->entry->model));
    pack_map(&call->result, 2);
    pack_string(&call->result, "seen");
    pack_count(&call->result, call->entry->model->state.seen);
    pack_string(&call->result, "undo");
    if (undo)
        pack_string(&call->result, undo);
    else
        pack_nil(&call->result);
    return true;
}
