/* The methods about which models exist. */
#include "daemon/api/alarm.h"
#include "daemon/api/clearance.h"
#include "daemon/api/methods.h"
#include "daemon/api/origin.h"
#include "daemon/store/meter.h"
#include "proto/pack.h"
#include "proto/value.h"

static bool check_same(struct call *call)
{
    const struct model *model = call->entry->model;
    const msgpack_object *start_from = call->arguments.values[ARGUMENT_START_FROM];
    struct recipe recipe;
    if (!origin_read_recipe(call, model, &recipe))
        return false;
    const char *other = options_difference(&recipe.options, &model->options);
    if (start_from && !(model->origin.size > 0 &&
                        text_equal(value_text(start_from), buffer_text(&model->origin))))
        other = "start_from";
    const char *remedy = other ? "drop it, or choose another name" : "change that with set";
    if (!other && !origin_read_changes(call, model, PICK_GIVEN_WIRING, &recipe))
        return false;
    if (!other)
        other = wiring_difference(&recipe.wiring, model->wiring);
    return !other || FAIL(&call->error, ERROR_MODEL_EXISTS, "model %s exists with another %s; %s",
                          QUOTE(call_model_name(call)), other, remedy);
}

static enum progress reply_with_options(struct call *call)
{
    recipe_pack(&call->entry->model->options, call->entry->model->wiring, &call->result);
    return CALL_DONE;
}

/* Creating the same model again is harmless, so a service can do it each time it starts. */
enum progress method_create(struct call *call)
{
    if (call->entry ? !check_same(call) : !origin_make_model(call) || !clearance_add(call))
        return CALL_FAILED;
    return reply_with_options(call);
}

enum progress method_set(struct call *call)
{
    struct recipe recipe;
    if (!origin_read_changes(call, call->entry->model, PICK_ALL, &recipe) ||
        !clearance_check_streams(call, &recipe.wiring))
        return CALL_FAILED;
    if (!service_rewire(call->service, call->entry, &recipe.wiring))
        return CALL_FAIL_MEMORY(call);
    return reply_with_options(call);
}

enum progress method_drop(struct call *call)
{
    if (!committer_erase(&call->service->committer, call->entry))
        return CALL_FAIL_MEMORY(call);
    alarm_announce(call->service, call->entry->name, (struct alarm){0});
    queue_leave(&call->turn);
    registry_remove(&call->service->registry, call->entry);
    call->entry = NULL;
    pack_map(&call->result, 1);
    pack_string(&call->result, "dropped");
    pack_bool(&call->result, true);
    return CALL_DONE;
}

enum progress method_ping(struct call *call)
{
    pack_map(&call->result, 3);
    pack_string(&call->result, "version");
    pack_string(&call->result, LEARND_VERSION);
    pack_string(&call->result, "vector");
    pack_string(&call->result, call->work->simd->name);
    pack_string(&call->result, "bytes_written");
    pack_count(&call->result, meter_bytes_written());
    return CALL_DONE;
}
