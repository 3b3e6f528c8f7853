#include "daemon/api/replace.h"

#include "daemon/api/methods.h"
#include "daemon/learn/late.h"
#include "daemon/models/versions.h"
#include "proto/pack.h"

bool replace_fetch_versions(struct call *call, struct database *database, struct error *error)
{
    return snapshots_read(database, call->entry->name, &call->fetched.snapshots, error) &&
           records_next_serial(database, call->entry->name, &call->fetched.next_serial, error);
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
    versions_name_undo(&call->fetched.snapshots, change);
    if (keep_pending && !options_difference(&heir->options, &old->options))
        late_hand_over(old, heir);
    return change->snapshot.name;
}

bool replace_model(struct call *call, bool keep_pending)
{
    struct model *heir = call->fetched.model;
    const char *undo = NULL;
    if (!call->entry && !call_add_entry(call))
        return false;
    struct entry *entry = call->entry;
    if (!entry->model)
        entry->ledger.next_serial = call->fetched.next_serial;
    else if (!(undo = succeed(call, heir, keep_pending)))
        return FAIL_MEMORY(&call->error);
    committer_install(&call->service->committer, entry, heir);
    call->fetched.model = NULL;

    pack_map(&call->result, 2);
    pack_string(&call->result, "seen");
    pack_count(&call->result, heir->state.seen);
    pack_string(&call->result, "undo");
    if (undo)
        pack_string(&call->result, undo);
    else
        pack_nil(&call->result);
    return true;
}
