/* The methods about a model's snapshots. Each starts with an errand to read those that it has. */
#include "daemon/models/versions.h"

#include "daemon/api/methods.h"
#include "daemon/api/replace.h"
#include "daemon/api/standing.h"
#include "daemon/log.h"
#include "proto/pack.h"
#include "proto/value.h"

static struct text name_asked(const struct call *call)
{
    return value_text(call->arguments.values[ARGUMENT_SNAPSHOT]);
}

static const struct snapshot *find_asked(const struct call *call, struct error *error)
{
    const struct snapshot *found =
        snapshots_find(&call->fetched.stored.snapshots, name_asked(call));
    if (!found)
        error_set(error, ERROR_NO_SUCH_SNAPSHOT, "model %s has no snapshot %s",
                  QUOTE(text_of(call->entry->name)), QUOTE(name_asked(call)));
    return found;
}

static void pack_snapshot(const struct snapshot *snapshot, struct buffer *out)
{
    pack_map(out, 2 + STANDING_FIELDS);
    pack_string(out, "name");
    pack_string(out, snapshot->name);
    pack_string(out, "automatic");
    pack_bool(out, versions_is_automatic(snapshot->name));
    standing_pack(&snapshot->standing, out);
}

enum progress method_snapshots(struct call *call)
{
    if (!call->started)
        return call_fetch(call, replace_fetch_versions);
    const struct snapshots *stored = &call->fetched.stored.snapshots;
    pack_map(&call->result, 1);
    pack_string(&call->result, "snapshots");
    pack_array(&call->result, stored->count);
    for (size_t i = 0; i < stored->count; i++)
        pack_snapshot(&stored->each[i], &call->result);
    return CALL_DONE;
}

enum progress method_snapshot(struct call *call)
{
    if (!call->started)
        return call_fetch(call, replace_fetch_versions);
    if (!versions_check_new(&call->fetched.stored.snapshots, name_asked(call), &call->error))
        return CALL_FAILED;
    struct change *change = committer_snapshot(&call->service->committer, call->entry);
    if (!change)
        return CALL_FAIL_MEMORY(call);
    memcpy(change->snapshot.name, name_asked(call).bytes, name_asked(call).size);
    pack_snapshot(&change->snapshot, &call->result);
    return CALL_DONE;
}

enum progress method_forget(struct call *call)
{
    if (!call->started)
        return call_fetch(call, replace_fetch_versions);
    const struct snapshot *snapshot = find_asked(call, &call->error);
    if (!snapshot)
        return CALL_FAILED;
    struct change *change = committer_amend(&call->service->committer, call->entry);
    if (!change)
        return CALL_FAIL_MEMORY(call);
    memcpy(change->forgotten, snapshot->name, sizeof snapshot->name);
    pack_map(&call->result, 1);
    pack_string(&call->result, "forgotten");
    pack_bool(&call->result, true);
    return CALL_DONE;
}

static bool fetch_snapshot(struct call *call, struct database *database, struct error *error)
{
    const struct snapshot *snapshot =
        replace_fetch_versions(call, database, error) ? find_asked(call, error) : NULL;
    return snapshot && records_read(database, call->entry->name, snapshot->last,
                                    &call->fetched.stored.history, error);
}

static bool rebuild_snapshot(struct call *call, struct database *none, struct error *error)
{
    struct model *model = call->fetched.model = recovery_rebuild(
        &call->service->loader.recovery, &call->fetched.stored, &(struct ledger){0}, error);
    (void)none;
    if (model && (model->state.seen == find_asked(call, error)->standing.seen ||
                  FAIL(error, ERROR_DAMAGED_MODEL, "its records lead to another count of samples")))
        return true;
    error_prefix(error, "snapshot %s cannot be loaded", QUOTE(name_asked(call)));
    return false;
}

enum progress method_restore(struct call *call)
{
    if (!call->started)
        return call_fetch(call, fetch_snapshot);
    if (!call->fetched.model)
        return call_rebuild(call, rebuild_snapshot);
    if (!replace_model(call, true))
        return CALL_FAILED;
    log_line(LOG_INFO, "model %s: restored to snapshot %s", QUOTE(text_of(call->entry->name)),
             QUOTE(name_asked(call)));
    return CALL_DONE;
}
