#include "daemon/api/clearance.h"

#include "daemon/api/methods.h"
#include "daemon/api/origin.h"
#include "daemon/models/names.h"
#include "proto/value.h"

enum { MOST_WAITS = 4 };

bool clearance_check_name(const struct call *call, struct text name, struct error *error)
{
    return grant_covers(call->grant, name) ||
           FAIL(error, ERROR_FORBIDDEN, "the token is only for models whose names start with %s",
                QUOTE(text_of(call->grant->prefix)));
}

bool clearance_check_streams(struct call *call, const struct wiring *wiring)
{
    for (struct text list = wiring->stream, stream; wiring_next(&list, &stream);)
        if (!grant_covers(call->grant, stream) || strchr(call->grant->prefix, '*'))
            return FAIL(&call->error, ERROR_FORBIDDEN,
                        "the token is only for streams whose names start with %s",
                        QUOTE(text_of(call->grant->prefix)));
    return true;
}

/* For a later label to teach. */
static bool keeps_row(const struct call *call)
{
    return call->arguments.values[ARGUMENT_ID] && call->arguments.values[ARGUMENT_X];
}

/* This comes first, so that a client cannot tell which models exist beyond its reach. */
static bool check_grant(struct call *call)
{
    const struct method *method = call->method;
    const struct grant *grant = call->grant;
    if (grant->right == RIGHT_NONE && method->right != RIGHT_NONE)
        return FAIL(&call->error, ERROR_UNAUTHENTICATED,
                    "this daemon needs a token, and none was shown with auth");
    enum right needed = keeps_row(call) ? RIGHT_LEARN : method->right;
    if (grant->right < needed)
        return FAIL(&call->error, ERROR_FORBIDDEN, "%s%s needs the right to %s; the token has %s",
                    method->name.bytes, keeps_row(call) ? " with an id" : "", right_name(needed),
                    right_name(grant->right));
    return !call->arguments.values[ARGUMENT_MODEL] ||
           clearance_check_name(call, call_model_name(call), &call->error);
}

static enum progress find(struct call *call, struct text name, bool queues, struct entry **found)
{
    struct registry *registry = &call->service->registry;
    struct entry *entry = *found = registry_find(registry, name);
    if (!entry && !roster_has(&registry->roster, name))
        return CALL_DONE;
    if (!entry && !(entry = *found = loader_recall(&call->service->loader, name)))
        return CALL_FAIL_MEMORY(call);
    registry_touch(registry, entry);
    bool waits = (queues || entry->loading) && !queue_enter(&entry->queue, &call->turn);
    return waits ? CALL_WAITING : CALL_DONE;
}

/* Damage is remembered. After any other failure, the next call tries again. */
static enum progress fail_unloaded(struct call *call, struct entry *entry)
{
    if (entry->failure == ERROR_DAMAGED_MODEL)
        return CALL_FAIL(call, ERROR_DAMAGED_MODEL,
                         "what is stored for model %s is damaged, and the daemon's log says how; "
                         "restore it, import it or drop it",
                         QUOTE(text_of(entry->name)));
    error_set(&call->error, entry->failure, "model %s cannot be loaded just now: %s",
              QUOTE(text_of(entry->name)),
              entry->failure == ERROR_OUT_OF_MEMORY ? "it does not fit in memory, or in max_memory"
                                                    : "the daemon's log says why");
    queue_leave(&call->turn);
    if (!entry->queue.turns)
        registry_evict(&call->service->registry, entry);
    return CALL_FAILED;
}

enum progress clearance_visit(struct call *call, struct text name, struct entry **entry)
{
    enum progress progress = find(call, name, true, entry);
    return progress == CALL_DONE && *entry && !(*entry)->model ? fail_unloaded(call, *entry)
                                                               : progress;
}

/* A read that takes one step can go between the slices of another client's batch. */
static bool must_queue(const struct call *call)
{
    return (call->method->traits & (METHOD_CHANGES | METHOD_WHOLE)) ||
           call->arguments.values[ARGUMENT_ROWS] || call->arguments.values[ARGUMENT_ID];
}

static bool grows(const struct call *call)
{
    return call->method->traits & METHOD_GROWS || keeps_row(call);
}

static bool does_without_model(const struct call *call)
{
    return call->method->traits & METHOD_DESTROYS ||
           (call->method->traits & METHOD_MENDS && call->entry->failure == ERROR_DAMAGED_MODEL);
}

/* It may find none. */
static enum progress find_own_model(struct call *call)
{
    struct text name = call_model_name(call);
    if (name_is_template(name) && call->method->traits & METHOD_NO_TEMPLATE)
        return CALL_FAIL(call, ERROR_BAD_REQUEST,
                         "%s is a template; name one of its models, with something in place of *",
                         QUOTE(name));
    enum progress progress = find(call, name, must_queue(call), &call->entry);
    if (progress == CALL_DONE && call->entry && !call->entry->model && !does_without_model(call))
        return fail_unloaded(call, call->entry);
    return progress;
}

static enum progress fail_absent(struct call *call)
{
    char room[LIMIT_MODEL_NAME_BYTES + 1];
    struct text name = call_model_name(call);
    if (!name_is_template(name) && registry_template_for(&call->service->registry, name, room).size)
        return CALL_FAIL(call, ERROR_NO_SUCH_MODEL,
                         "there is no model %s yet; a template will make it at its first sample",
                         QUOTE(name));
    return CALL_FAIL(call, ERROR_NO_SUCH_MODEL, "there is no model %s%s", QUOTE(name),
                     call->method->traits & METHOD_USES_TEMPLATE ? "; create it first" : "");
}

/* A call waits for the commit that lets models leave. At the limit itself it waits for a few more,
 * which free their own copies, and leave time to cut off stalled clients. */
static enum progress find_room(struct call *call)
{
    struct service *service = call->service;
    if (call_needs_commit(call) && !service_check(service, &call->error))
        return CALL_FAILED;
    if (!grows(call) && (call->entry || !(call->method->traits & METHOD_CREATES)))
        return CALL_DONE;
    bool settled = loader_make_room(&service->loader, 0);
    if (!settled && !service->committer.failing) {
        call->waits = 0;
        return call_fetch(call, NULL);
    }
    if (service_check_memory(service, 0, &call->error))
        return CALL_DONE;
    return call->waits++ < MOST_WAITS ? call_fetch(call, NULL) : CALL_FAILED;
}

bool clearance_lacked_room(const struct call *call)
{
    return call->waits > MOST_WAITS;
}

bool clearance_add(struct call *call)
{
    struct service *service = call->service;
    struct text name = call_model_name(call);
    if (!name_check(name, "a model", LIMIT_MODEL_NAME_BYTES, &call->error) ||
        !clearance_check_streams(call, call->fetched.model->wiring))
        return false;
    if (service->registry.roster.count >= service->policy->most_models)
        return FAIL(&call->error, ERROR_LIMIT_EXCEEDED,
                    "the daemon has its limit of %zu models; drop one, or raise max_models",
                    service->policy->most_models);
    call->entry = registry_add(&service->registry, name, call->fetched.model->wiring);
    if (!call->entry)
        return FAIL_MEMORY(&call->error);
    committer_install(&service->committer, call->entry, call->fetched.model);
    call->fetched.model = NULL;
    call->fetched.newborn = true;
    queue_enter(&call->entry->queue, &call->turn);
    return true;
}

/* A call that only asks gets a model that is never kept. */
static bool use_copy(struct call *call)
{
    if (grows(call))
        return clearance_add(call);
    call->entry = call->fetched.stand_in = entry_new(call_model_name(call));
    if (!call->entry)
        return FAIL_MEMORY(&call->error);
    call->entry->model = call->fetched.model;
    call->fetched.model = NULL;
    return true;
}

/* A copy is made last and used at once, so that calls which wait hold none. */
static enum progress supply_absent(struct call *call)
{
    enum progress progress = origin_fetch(call);
    if (progress != CALL_DONE || call->method->traits & METHOD_CREATES)
        return progress;
    if (!call->fetched.model)
        return fail_absent(call);
    return use_copy(call) ? CALL_DONE : CALL_FAILED;
}

enum progress clearance_seek(struct call *call)
{
    bool named =
        call->arguments.values[ARGUMENT_MODEL] && !(call->method->traits & METHOD_NAMES_ONLY);
    call->entry = NULL;
    enum progress progress = check_grant(call) ? origin_fetch_challenger(call) : CALL_FAILED;
    if (progress == CALL_DONE && named)
        progress = find_own_model(call);
    if (progress == CALL_DONE)
        progress = find_room(call);
    if (progress != CALL_DONE || !named || call->entry)
        return progress;
    bool may_be_absent = call->method->traits & (METHOD_CREATES | METHOD_USES_TEMPLATE);
    return may_be_absent ? supply_absent(call) : fail_absent(call);
}
