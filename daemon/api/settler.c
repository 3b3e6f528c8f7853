#include "daemon/api/settler.h"

#include "daemon/api/settling.h"
#include "daemon/learn/turns.h"
#include "proto/clock.h"

enum {
    SHORTEST_SLEEP_MS = 100,        /* since each round looks at every model in memory */
    LONGEST_SLEEP_MS = 3600 * 1000, /* since the date may be set meanwhile */
    RETRY_MS = 1000,
};

struct settler {
    struct call call;
    int64_t alarm;       /* when the timer is set for, or NEVER_DUE */
    struct buffer names; /* of the models found due in this round, each ending in a NUL */
    size_t done;         /* bytes of those */
    uv_timer_t timer;
    uv_idle_t idle;
};

static void on_timer(uv_timer_t *timer);

static void wake_by(struct settler *settler, int64_t time)
{
    if (time >= settler->alarm)
        return;
    settler->alarm = time;
    double sleep = clamp((double)(time - clock_date_ms()), SHORTEST_SLEEP_MS, LONGEST_SLEEP_MS);
    uv_timer_start(&settler->timer, on_timer, (uint64_t)sleep, 0);
}

void settler_heed(struct service *service, const struct model *model)
{
    if (service->settler && model && model->pending)
        wake_by(service->settler, turns_due_time(model));
}

/* Whether it is through with the model, whose turn it has. */
static bool settle(struct settler *settler, struct entry *entry)
{
    struct call *call = &settler->call;
    call->entry = entry;
    call->time = clock_date_ms();
    bool can_save = service_check(call->service, &call->error);
    enum settling progress = can_save ? settling_slice(call) : SETTLING_STARVED;
    if (progress == SETTLING_STARVED)
        wake_by(settler, call->time + RETRY_MS);
    else if (progress == SETTLED)
        settler_heed(call->service, entry->model);
    return progress != SETTLING_GOES_ON;
}

/* One slice for each pass of the loop. Calls may take their turns in between. */
static void on_idle(uv_idle_t *idle)
{
    struct settler *settler = idle->data;
    if (settler->done == settler->names.size) {
        buffer_free(&settler->names);
        settler->done = 0;
        uv_idle_stop(idle);
        return;
    }
    struct text name = text_of(settler->names.bytes + settler->done);
    struct entry *entry = registry_find(&settler->call.service->registry, name);
    if (entry && !queue_enter(&entry->queue, &settler->call.turn)) {
        uv_idle_stop(idle);
        return;
    }
    if (!entry || !entry->model || settle(settler, entry))
        settler->done += name.size + 1;
    queue_leave(&settler->call.turn);
}

static void on_turn(struct turn *turn)
{
    uv_idle_start(&OWNER_OF(turn, struct settler, call.turn)->idle, on_idle);
}

static void find_due_models(struct settler *settler, int64_t now)
{
    int64_t next = NEVER_DUE;
    for (struct entry *each = settler->call.service->registry.oldest; each; each = each->newer) {
        int64_t due = each->model ? turns_due_time(each->model) : NEVER_DUE;
        if (due <= now)
            buffer_append(&settler->names, each->name, strlen(each->name) + 1);
        else if (due < next)
            next = due;
    }
    wake_by(settler, settler->names.failed ? now : next);
}

static void on_timer(uv_timer_t *timer)
{
    struct settler *settler = timer->data;
    settler->alarm = NEVER_DUE;
    if (settler->names.size > 0) { /* the round before is not over */
        wake_by(settler, 0);
        return;
    }
    find_due_models(settler, clock_date_ms());
    uv_idle_start(&settler->idle, on_idle);
}

bool settler_start(struct service *service, uv_loop_t *loop)
{
    struct settler *settler = service->settler = heap_zeroed(sizeof *settler);
    if (!settler)
        return false;
    call_init(&settler->call, service, on_turn);
    settler->alarm = NEVER_DUE;
    uv_timer_init(loop, &settler->timer);
    uv_idle_init(loop, &settler->idle);
    settler->timer.data = settler->idle.data = settler;
    return true;
}

static void on_timer_closed(uv_handle_t *timer)
{
    heap_free(timer->data);
}

static void on_idle_closed(uv_handle_t *idle)
{
    struct settler *settler = idle->data;
    uv_close((uv_handle_t *)&settler->timer, on_timer_closed);
}

void settler_stop(struct service *service)
{
    struct settler *settler = service->settler;
    service->settler = NULL;
    queue_leave(&settler->call.turn);
    buffer_free(&settler->names);
    uv_timer_stop(&settler->timer);
    uv_close((uv_handle_t *)&settler->idle, on_idle_closed);
}
