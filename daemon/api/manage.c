/* The methods about which models exist. */
#include "daemon/api/methods.h"
#include "proto/pack.h"
#include "proto/value.h"

bool call_add_entry(struct call *call)
{
    struct service *service = call->service;
    struct text name = value_text(call->arguments.values[ARGUMENT_MODEL]);
    if (!registry_check_name(name, &call->error) || !service_check_memory(service, 0, &call->error))
        return false;
    if (HASH_COUNT(service->registry.entries) >= service->policy->most_models)
        return FAIL(&call->error, ERROR_LIMIT_EXCEEDED,
                    "the daemon has its limit of %zu models; drop one, or raise max_models",
                    service->policy->most_models);
    call->entry = registry_add(&service->registry, name);
    return call->entry || FAIL_MEMORY(&call->error);
}

static bool add_model(struct call *call, const struct options *options)
{
    struct model *model = model_new(options);
    if (model ? call_add_entry(call) : FAIL_MEMORY(&call->error)) {
        committer_install(&call->service->committer, call->entry, model);
        return true;
    }
    model_free(model);
    return false;
}

/* Creating the same model again is harmless, so a service can do it each time it starts. */
enum progress method_create(struct call *call)
{
    struct options options;
    if (!options_parse(&options, call->params, "model", &call->error) ||
        (!call->entry && !add_model(call, &options)))
        return CALL_FAILED;
    const char *other = options_difference(&options, &call->entry->model->options);
    if (other)
        return CALL_FAIL(call, ERROR_MODEL_EXISTS,
                         "model %s exists with another %s; drop it, or choose another name",
                         QUOTE(text_of(call->entry->name)), other);
    options_pack(&options, &call->result);
    return CALL_DONE;
}

enum progress method_drop(struct call *call)
{
    if (!committer_erase(&call->service->committer, call->entry))
        return CALL_FAIL_MEMORY(call);
    queue_leave(&call->entry->queue, &call->turn);
    registry_remove(&call->service->registry, call->entry);
    call->entry = NULL;
    pack_map(&call->result, 1);
    pack_string(&call->result, "dropped");
    pack_bool(&call->result, true);
    return CALL_DONE;
}

static void pack_summary(const struct entry *entry, struct buffer *out)
{
    pack_map(out, entry->model ? 4 : 2);
    pack_string(out, "name");
    pack_string(out, entry->name);
    if (!entry->model) {
        pack_string(out, "damaged");
        pack_bool(out, true);
        return;
    }
    pack_string(out, "task");
    pack_string(out, task_name(entry->model->options.task));
    pack_string(out, "rule");
    pack_string(out, rule_name(entry->model->options.rule));
    pack_string(out, "seen");
    pack_count(out, entry->model->state.seen);
}

enum progress method_list(struct call *call)
{
    struct registry *registry = &call->service->registry;
    registry_sort(registry);
    pack_map(&call->result, 1);
    pack_string(&call->result, "models");
    size_t count = 0;
    for (const struct entry *entry = registry->entries; entry; entry = registry_next(entry))
        count += grant_covers(call->grant, text_of(entry->name));
    pack_array(&call->result, count);
    for (const struct entry *entry = registry->entries; entry; entry = registry_next(entry))
        if (grant_covers(call->grant, text_of(entry->name)))
            pack_summary(entry, &call->result);
    return CALL_DONE;
}

enum progress method_ping(struct call *call)
{
    pack_map(&call->result, 2);
    pack_string(&call->result, "version");
    pack_string(&call->result, LEARND_VERSION);
    pack_string(&call->result, "vector");
    pack_string(&call->result, call->work->simd->name);
    return CALL_DONE;
}
