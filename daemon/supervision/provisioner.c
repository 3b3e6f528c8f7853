#include "daemon/supervision/provisioner.h"

#include "daemon/api/methods.h"
#include "daemon/api/origin.h"
#include "daemon/learn/export.h"
#include "daemon/learn/lineage.h"
#include "daemon/log.h"
#include "daemon/supervision/mismatch.h"
#include "proto/frame.h"
#include "proto/pack.h"

/* Starts the params of a call, with room for that many more entries. */
static struct buffer *open_params(struct provisioner *provisioner, const char *model, size_t more)
{
    struct buffer *out = &provisioner->packed;
    buffer_truncate(out, 0);
    pack_array(out, 1);
    pack_map(out, 1 + more);
    pack_string(out, "model");
    pack_string(out, model);
    return out;
}

static bool begin(struct provisioner *provisioner, const char *method, enum step step)
{
    struct call *call = &provisioner->call;
    struct text packed = buffer_text(&provisioner->packed), unread = packed;
    provisioner->step = step;
    if (provisioner->packed.failed || provisioner->heir.failed || provisioner->origin.failed ||
        !(provisioner->zone || (provisioner->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE))))
        return FAIL_MEMORY(&call->error);
    return frame_decode(&unread, provisioner->zone, &provisioner->params, &call->error) &&
           call_begin(call, text_of(method), &provisioner->params, packed);
}

static bool begin_create(struct provisioner *provisioner, enum step step)
{
    const struct declaration *declaration = provisioner->current;
    struct buffer *out = open_params(provisioner, declaration->name, declaration->count);
    buffer_append(out, declaration->pairs.bytes, declaration->pairs.size);
    return begin(provisioner, "create", step);
}

/* Asking after a model brings it into memory. */
static bool begin_fetch_seed(struct provisioner *provisioner)
{
    open_params(provisioner, provisioner->current->seed, 0);
    return begin(provisioner, "status", STEP_FETCH_SEED);
}

/* Unlike a drop and a create, an import is one step, and keeps the old model as a snapshot. */
static bool begin_replace(struct provisioner *provisioner)
{
    struct buffer *out = open_params(provisioner, provisioner->current->name, 1);
    pack_string(out, "data");
    pack_bytes(out, buffer_text(&provisioner->heir));
    return begin(provisioner, "import", STEP_REPLACE);
}

static bool keep_heir(struct provisioner *provisioner, struct model *heir)
{
    bool good = heir && export_save(heir, &provisioner->heir);
    model_free(heir);
    return good || FAIL_MEMORY(&provisioner->call.error);
}

/* The import takes the model's turn before the loop goes on, so no sample can come between. */
static enum progress replace(struct provisioner *provisioner)
{
    const struct declaration *declaration = provisioner->current;
    bool begun;
    if (!declaration->seed[0])
        begun = keep_heir(provisioner,
                          model_new(&declaration->recipe.options, &declaration->recipe.wiring)) &&
                begin_replace(provisioner);
    else
        begun = provisioner->heir.size ? begin_replace(provisioner) : begin_fetch_seed(provisioner);
    return begun ? CALL_SLICED : CALL_FAILED;
}

/* Follows a create. Wiring that the declaration does not name may have been set by hand. */
static enum progress rewire(struct provisioner *provisioner)
{
    struct call *call = &provisioner->call;
    struct recipe recipe;
    if (!origin_read_changes(call, call->entry->model, PICK_WIRING, &recipe))
        return CALL_FAILED;
    return service_rewire(call->service, call->entry, &recipe.wiring) ? CALL_DONE
                                                                      : CALL_FAIL_MEMORY(call);
}

static enum progress after_create(struct provisioner *provisioner, enum progress progress)
{
    const struct call *call = &provisioner->call;
    if (progress == CALL_FAILED && call->error.code != ERROR_MODEL_EXISTS)
        return CALL_FAILED;
    const char *option = mismatch_find(provisioner->current, call->entry);
    if (!option || provisioner->step == STEP_REWIRE)
        return rewire(provisioner);
    if (mismatch_is_free_to_mend(call->entry))
        return replace(provisioner);
    mismatch_warn(provisioner->current, call->entry->model, option);
    return rewire(provisioner);
}

/* The model may have learnt while its seed was loaded, so it is looked at again. */
static enum progress after_fetch_seed(struct provisioner *provisioner)
{
    struct call *call = &provisioner->call;
    struct text seed = text_of(provisioner->current->seed);
    buffer_append(&provisioner->origin, seed.bytes, seed.size);
    bool begun = keep_heir(provisioner, lineage_copy(call->entry->model, seed, &call->error)) &&
                 begin_create(provisioner, STEP_CREATE);
    return begun ? CALL_SLICED : CALL_FAILED;
}

/* The new model is not yet on its way to disk, so its origin goes with it. */
static enum progress after_replace(struct provisioner *provisioner)
{
    struct buffer *origin = &provisioner->call.entry->model->origin;
    if (origin->size == 0)
        buffer_move(origin, &provisioner->origin);
    mismatch_note_mended(provisioner->current);
    return begin_create(provisioner, STEP_REWIRE) ? CALL_SLICED : CALL_FAILED;
}

/* Says how the whole declaration stands. CALL_SLICED means that there is more to do at once. */
static enum progress advance(struct provisioner *provisioner)
{
    if (provisioner->step == STEP_BEGIN && !begin_create(provisioner, STEP_CREATE))
        return CALL_FAILED;
    enum progress progress = call_run(&provisioner->call);
    if (progress == CALL_WAITING || progress == CALL_SLICED)
        return progress;
    if (provisioner->step == STEP_CREATE || provisioner->step == STEP_REWIRE)
        return after_create(provisioner, progress);
    if (progress == CALL_FAILED)
        return CALL_FAILED;
    if (provisioner->step == STEP_FETCH_SEED)
        return after_fetch_seed(provisioner);
    return after_replace(provisioner);
}

static void move_on(struct provisioner *provisioner)
{
    provisioner->current = provisioner->cancelled ? NULL : provisioner->current->hh.next;
    provisioner->step = STEP_BEGIN;
    buffer_free(&provisioner->heir);
    buffer_free(&provisioner->origin);
    buffer_free(&provisioner->packed);
    call_release(&provisioner->call);
}

/* One model a round, so that clients are served meanwhile. */
static void on_idle(uv_idle_t *idle)
{
    struct provisioner *provisioner = idle->data;
    if (!provisioner->current) {
        uv_idle_stop(idle);
        provisioner->on_done(provisioner);
        return;
    }
    enum progress progress = CALL_SLICED;
    while (progress == CALL_SLICED)
        progress = advance(provisioner);
    if (progress == CALL_FAILED)
        log_line(LOG_ERROR, "model %s is not set up as line %u says; a reload tries again: %s",
                 QUOTE(text_of(provisioner->current->name)), provisioner->current->line,
                 provisioner->call.error.message);
    if (progress == CALL_WAITING)
        uv_idle_stop(idle);
    else
        move_on(provisioner);
}

static void on_wake(struct turn *turn)
{
    uv_idle_start(&OWNER_OF(turn, struct provisioner, call.turn)->idle, on_idle);
}

void provisioner_init(struct provisioner *provisioner, uv_loop_t *loop, struct service *service,
                      void (*on_done)(struct provisioner *provisioner))
{
    *provisioner = (struct provisioner){.on_done = on_done};
    call_init(&provisioner->call, service, on_wake);
    provisioner->call.grant = tokens_default_grant(NULL);
    uv_idle_init(loop, &provisioner->idle);
    provisioner->idle.data = provisioner;
}

void provisioner_start(struct provisioner *provisioner, const struct declaration *all)
{
    provisioner->current = all;
    uv_idle_start(&provisioner->idle, on_idle);
}

void provisioner_cancel(struct provisioner *provisioner)
{
    provisioner->cancelled = true;
}

void provisioner_close(struct provisioner *provisioner)
{
    if (provisioner->zone)
        msgpack_zone_free(provisioner->zone);
    call_free(&provisioner->call);
    uv_close((uv_handle_t *)&provisioner->idle, NULL);
}
