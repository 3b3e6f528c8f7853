#include "daemon/http/exchange.h"

#include "daemon/http/translate.h"
#include "proto/frame.h"
#include "proto/value.h"

#include <utlist.h>

/* Up to these sizes, translating takes about as long as a turn may. */
enum { SHORT_JSON_BYTES = 8 << 10, SHORT_RESULT_BYTES = 4 << 10 };

static void schedule(struct exchange *exchange)
{
    if (!exchange->prev_runnable)
        DL_APPEND2(exchange->http->runnable, exchange, prev_runnable, next_runnable);
    http_stir(exchange->http);
}

static void on_wake(struct turn *turn)
{
    schedule(OWNER_OF(turn, struct exchange, call.turn));
}

static void on_durable(struct waiter *waiter)
{
    struct exchange *exchange = OWNER_OF(waiter, struct exchange, waiter);
    exchange->stage = STAGE_ENCODING;
    schedule(exchange);
}

static bool decode(struct exchange *exchange, struct error *error)
{
    size_t most = exchange->http->service->policy->most_memory;
    bool good = translate_request(buffer_text(&exchange->body), most, &exchange->packed, error);
    buffer_free(&exchange->body);
    struct text packed = buffer_text(&exchange->packed);
    return good && frame_decode(&packed, exchange->zone, &exchange->params, error);
}

static bool encode(struct exchange *exchange, struct error *error)
{
    size_t most = exchange->http->service->policy->most_memory;
    return translate_reply(&exchange->call.result, most, &exchange->body, error);
}

static bool run_translation(struct errand *errand, struct database *unused)
{
    (void)unused;
    struct exchange *exchange = OWNER_OF(errand, struct exchange, translation);
    return exchange->stage == STAGE_DECODED ? decode(exchange, &exchange->call.error)
                                            : encode(exchange, &exchange->call.error);
}

static void on_translated(struct errand *errand)
{
    struct exchange *exchange = OWNER_OF(errand, struct exchange, translation);
    exchange->failed = !errand->succeeded;
    schedule(exchange);
}

static bool translate(struct exchange *exchange, enum stage next, bool is_short)
{
    exchange->stage = next;
    if (is_short)
        exchange->failed = !run_translation(&exchange->translation, NULL);
    else
        clerk_submit(&exchange->http->translator, &exchange->translation);
    return is_short;
}

/* A proxy shares its connections among its clients, so nothing may last from call to call. */
static bool check_stateless(const struct exchange *exchange, struct call *call)
{
    if (text_is(exchange->method, "auth"))
        return FAIL(
            &call->error, ERROR_BAD_REQUEST,
            "HTTP has no auth; send the header Authorization: Bearer SECRET with each request");
    if (text_is(exchange->method, "backup"))
        return FAIL(&call->error, ERROR_BAD_REQUEST, "HTTP has no backup; use learnctl backup");
    return !arguments_flag(&call->arguments, ARGUMENT_MORE) ||
           FAIL(&call->error, ERROR_BAD_REQUEST,
                "over HTTP an import comes in one piece; for a larger one use learnctl import");
}

static void begin_call(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    exchange->stage = STAGE_CALLING;
    exchange->failed =
        !call_begin(call, exchange->method, &exchange->params, buffer_text(&exchange->packed)) ||
        !check_stateless(exchange, call);
}

static bool run_call(struct exchange *exchange)
{
    enum progress progress = call_run(&exchange->call);
    if (progress == CALL_SLICED)
        schedule(exchange);
    if (progress == CALL_SLICED || progress == CALL_WAITING)
        return false;
    exchange->failed = progress == CALL_FAILED;
    exchange->stage = STAGE_ENCODING;
    if (exchange->failed || !call_needs_commit(&exchange->call))
        return true;
    if (exchange->http->out_of_patience) {
        exchange->failed = true;
        return true;
    }
    exchange->stage = STAGE_SAVING;
    committer_wait(&exchange->http->service->committer, &exchange->waiter);
    return false;
}

/* Returns whether the next step can follow at once. */
static bool step(struct exchange *exchange)
{
    switch (exchange->failed ? STAGE_READY : exchange->stage) {
    case STAGE_DECODING:
        return translate(exchange, STAGE_DECODED, exchange->body.size <= SHORT_JSON_BYTES);
    case STAGE_DECODED:
        begin_call(exchange);
        return true;
    case STAGE_CALLING:
        return run_call(exchange);
    case STAGE_ENCODING:
        return translate(exchange, STAGE_ENCODED, exchange->call.result.size <= SHORT_RESULT_BYTES);
    default:
        exchange->stage = STAGE_READY;
        return false;
    }
}

void exchange_advance(struct exchange *exchange)
{
    while (step(exchange))
        continue;
    bool waiting = exchange->stage != STAGE_READY;
    if (waiting && !exchange->suspended)
        MHD_suspend_connection(exchange->connection);
    else if (!waiting && exchange->suspended)
        MHD_resume_connection(exchange->connection);
    exchange->suspended = waiting;
}

void exchanges_take_turns(struct http *http)
{
    /* Those that are scheduled again go behind `last`, and wait for the next round. */
    struct exchange *last = http->runnable ? http->runnable->prev_runnable : NULL;
    for (bool more = last; more;) {
        struct exchange *exchange = http->runnable;
        more = exchange != last;
        DL_DELETE2(http->runnable, exchange, prev_runnable, next_runnable);
        exchange->prev_runnable = NULL;
        exchange_advance(exchange);
    }
}

void exchanges_abandon(struct http *http)
{
    for (struct exchange *exchange = http->exchanges; exchange; exchange = exchange->next) {
        client_cut_off(client_of(exchange->connection));
        if (exchange->stage == STAGE_SAVING) {
            committer_cancel(&http->service->committer, &exchange->waiter);
            exchange->stage = STAGE_ENCODING;
            exchange->failed = true;
            schedule(exchange);
        }
    }
}

struct exchange *exchange_new(struct http *http, struct MHD_Connection *connection)
{
    struct exchange *exchange = heap_zeroed(sizeof *exchange);
    if (!exchange || !(exchange->zone = msgpack_zone_new(2048))) {
        heap_free(exchange);
        return NULL;
    }
    exchange->http = http;
    exchange->connection = connection;
    exchange->translation.run = run_translation;
    exchange->translation.done = on_translated;
    exchange->waiter.on_durable = on_durable;
    call_init(&exchange->call, http->service, on_wake);
    DL_APPEND(http->exchanges, exchange);
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    DL_DELETE(exchange->http->exchanges, exchange);
    call_free(&exchange->call);
    buffer_free(&exchange->body);
    buffer_free(&exchange->packed);
    msgpack_zone_free(exchange->zone);
    heap_free(exchange);
}
