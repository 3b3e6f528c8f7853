#include "daemon/api/origin.h"

#include "daemon/api/clearance.h"
#include "daemon/api/methods.h"
#include "daemon/learn/lineage.h"
#include "daemon/models/names.h"
#include "proto/value.h"

/* More than there are, so that only a request with unknown or repeated ones has as many. */
enum { MOST_OPTIONS = 64 };

static bool is_option(const msgpack_object *key)
{
    return key->type != MSGPACK_OBJECT_STR ||
           !(text_is(value_text(key), "model") || text_is(value_text(key), "start_from"));
}

/* Any but those of the wiring, which a copy may be given too. */
static bool gives_options(const struct call *call)
{
    const msgpack_object_map *given = &call->params->via.map;
    for (uint32_t i = 0; i < given->size; i++)
        if (is_option(&given->ptr[i].key) && given->ptr[i].val.type != MSGPACK_OBJECT_NIL &&
            !recipe_is_wiring(&given->ptr[i].key))
            return true;
    return false;
}

/* `origin` is what the copy says that it started from. */
static enum progress copy(struct call *call, struct model *model, struct text origin)
{
    uint64_t start = uv_hrtime();
    call->fetched.model = lineage_copy(model, origin, &call->error);
    call->effort += uv_hrtime() - start;
    queue_leave(&call->turn);
    return call->fetched.model ? CALL_DONE : CALL_FAILED;
}

static enum progress copy_named(struct call *call)
{
    struct text name = value_text(call->arguments.values[ARGUMENT_START_FROM]);
    struct entry *seed;
    if (!clearance_check_name(call, name, &call->error))
        return CALL_FAILED;
    enum progress progress = clearance_visit(call, name, &seed);
    if (progress != CALL_DONE)
        return progress;
    if (!seed)
        return CALL_FAIL(call, ERROR_NO_SUCH_MODEL, "there is no model %s to start from",
                         QUOTE(name));
    return copy(call, seed->model, name);
}

static enum progress copy_as_template_says(struct call *call, struct model *seed, struct text name)
{
    if (copy(call, seed, name) == CALL_FAILED)
        return CALL_FAILED;
    return model_rewire(call->fetched.model, call->fetched.wiring) ? CALL_DONE
                                                                   : CALL_FAIL_MEMORY(call);
}

static enum progress copy_template(struct call *call);

/* A template is a copy of its seed as that once was, which serves if the seed has gone. */
static enum progress copy_seed(struct call *call)
{
    struct text name = buffer_text(&call->fetched.bytes);
    struct entry *seed;
    enum progress progress = clearance_visit(call, name, &seed);
    if (progress == CALL_WAITING ||
        (progress == CALL_FAILED && call->error.code != ERROR_DAMAGED_MODEL))
        return progress;
    if (progress == CALL_DONE && seed && seed->model->options.task == call->fetched.seed_task)
        return copy_as_template_says(call, seed->model, name);
    call->fetched.seed = SEED_GONE;
    return copy_template(call);
}

static enum progress copy_template(struct call *call)
{
    char room[LIMIT_MODEL_NAME_BYTES + 1];
    struct text name = registry_template_for(&call->service->registry, call_model_name(call), room);
    struct entry *template = NULL;
    enum progress progress = name.size ? clearance_visit(call, name, &template) : CALL_DONE;
    if (progress != CALL_DONE || !template)
        return progress;
    struct text origin = buffer_text(&template->model->origin);
    if (origin.size == 0 || call->fetched.seed == SEED_GONE)
        return copy(call, template->model, origin);
    call->fetched.wiring = wiring_copy(template->model->wiring);
    call->fetched.seed = SEED_NAMED;
    call->fetched.seed_task = template->model->options.task;
    buffer_append(&call->fetched.bytes, origin.bytes, origin.size);
    if (call->fetched.bytes.failed || !call->fetched.wiring)
        return CALL_FAIL_MEMORY(call);
    return copy_seed(call);
}

static bool takes_after_template(const struct call *call)
{
    unsigned traits = call->method->traits;
    return traits & METHOD_USES_TEMPLATE && !name_is_template(call_model_name(call)) &&
           (!(traits & METHOD_CREATES) || !gives_options(call));
}

enum progress origin_fetch(struct call *call)
{
    if (call->arguments.values[ARGUMENT_START_FROM])
        return copy_named(call);
    if (!takes_after_template(call))
        return CALL_DONE;
    return call->fetched.seed == SEED_NAMED ? copy_seed(call) : copy_template(call);
}

enum progress origin_fetch_challenger(struct call *call)
{
    bool due = call->arguments.values[ARGUMENT_START_FROM] && !call->fetched.model &&
               !(call->method->traits & METHOD_CREATES);
    return due ? copy_named(call) : CALL_DONE;
}

static bool is_picked(const msgpack_object_kv *pair, enum picking picking)
{
    if (picking == PICK_ALL)
        return is_option(&pair->key);
    return recipe_is_wiring(&pair->key) &&
           (picking == PICK_WIRING || pair->val.type != MSGPACK_OBJECT_NIL);
}

/* Leaves room for one more. */
static bool pick_options(struct call *call, enum picking picking, msgpack_object *map)
{
    const msgpack_object_map *given = &call->params->via.map;
    if (given->size >= MOST_OPTIONS)
        return FAIL(&call->error, ERROR_BAD_OPTION, "%u options are given; there are not that many",
                    given->size);
    for (uint32_t i = 0; i < given->size; i++)
        if (is_picked(&given->ptr[i], picking))
            map->via.map.ptr[map->via.map.size++] = given->ptr[i];
    return true;
}

bool origin_read_changes(struct call *call, const struct model *model, enum picking picking,
                         struct recipe *recipe)
{
    msgpack_object_kv pairs[MOST_OPTIONS];
    msgpack_object map = {MSGPACK_OBJECT_MAP, .via.map = {0, pairs}};
    recipe->options = model->options;
    recipe->wiring = *model->wiring;
    recipe->room.used = 0;
    return pick_options(call, picking, &map) && recipe_rewire(recipe, &map, &call->error);
}

bool origin_read_recipe(struct call *call, const struct model *copy, struct recipe *recipe)
{
    if (copy && !gives_options(call))
        return origin_read_changes(call, copy, PICK_GIVEN_WIRING, recipe);
    msgpack_object_kv pairs[MOST_OPTIONS];
    msgpack_object map = {MSGPACK_OBJECT_MAP, .via.map = {0, pairs}};
    if (!pick_options(call, PICK_ALL, &map))
        return false;
    const msgpack_object *task = value_find(&map, "task");
    if (call->entry && (!task || task->type == MSGPACK_OBJECT_NIL))
        pairs[map.via.map.size++] = (msgpack_object_kv){
            value_of_string("task"), value_of_string(task_name(call->entry->model->options.task))};
    return recipe_parse(recipe, &map, &call->error);
}

bool origin_make_model(struct call *call)
{
    struct recipe recipe;
    struct model *copy = call->fetched.model;
    if (!origin_read_recipe(call, copy, &recipe))
        return false;
    if (!copy)
        return (call->fetched.model = model_new(&recipe.options, &recipe.wiring)) ||
               FAIL_MEMORY(&call->error);
    const char *other = options_difference(&recipe.options, &copy->options);
    if (other)
        return FAIL(&call->error, ERROR_BAD_OPTION,
                    "the model to start from has another %s; with start_from, give no options",
                    other);
    return model_rewire(copy, &recipe.wiring) || FAIL_MEMORY(&call->error);
}
