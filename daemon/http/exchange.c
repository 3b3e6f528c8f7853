#include "daemon/http/exchange.h"

#include <utlist.h>

/* Up to these sizes, translating takes no longer than a turn may. */
enum { SHORT_JSON_BYTES = 8 << 10, SHORT_RESULT_BYTES = 4 << 10 };

static void schedule(struct exchange *exchange)
{
    if (!exchange->prev)
        DL_APPEND(exchange->http->runnable, exchange);
    http_stir(exchange->http);
}

static void move_on(struct exchange *exchange, bool succeeded, enum stage next)
{
    exchange->failed = !succeeded;
    exchange->stage = succeeded ? next : STAGE_READY;
}

static void on_wake(struct turn *turn)
{
    schedule(OWNER_OF(turn, struct exchange, call.turn));
}

static enum stage stage_after_call(const struct exchange *exchange)
{
    return exchange->content == CONTENT_JSON ? STAGE_ENCODING : STAGE_READY;
}

static void on_durable(struct waiter *waiter)
{
    struct exchange *exchange = OWNER_OF(waiter, struct exchange, waiter);
    exchange->stage = stage_after_call(exchange);
    schedule(exchange);
}

/* A proxy shares its connections among its clients, so nothing may last from call to call. */
static bool check_stateless(struct text method, struct call *call)
{
    if (text_is(method, "auth"))
        return FAIL(
            &call->error, ERROR_BAD_REQUEST,
            "HTTP has no auth; send the header Authorization: Bearer SECRET with each request");
    if (text_is(method, "backup"))
        return FAIL(&call->error, ERROR_BAD_REQUEST, "HTTP has no backup; use learnctl backup");
    return !arguments_flag(&call->arguments, ARGUMENT_MORE) ||
           FAIL(&call->error, ERROR_BAD_REQUEST,
                "over HTTP an import comes in one piece; for a larger one use learnctl import");
}

static bool begin_call(struct exchange *exchange)
{
    const struct params *params = &exchange->params;
    if (exchange->content == CONTENT_LINES)
        return true;
    return call_begin(&exchange->call, exchange->method, &params->value,
                      buffer_text(&params->packed)) &&
           check_stateless(exchange->method, &exchange->call);
}

static bool run_translation(struct errand *errand, struct database *none)
{
    struct exchange *exchange = OWNER_OF(errand, struct exchange, translation);
    struct call *call = &exchange->call;
    (void)none;
    if (exchange->content == CONTENT_LINES)
        return writing_prepare(&exchange->writing, &exchange->body, exchange->most_memory,
                               &call->error);
    if (exchange->stage == STAGE_DECODING)
        return translate_request(&exchange->body, exchange->most_memory, &exchange->params,
                                 &call->error);
    if (translate_reply(&call->result, exchange->most_memory, &exchange->body, &call->error))
        return true;
    error_prefix(&call->error, "the call succeeded, but its reply cannot be sent");
    return false;
}

static void end_translation(struct exchange *exchange, bool succeeded)
{
    if (exchange->stage == STAGE_DECODING) {
        move_on(exchange, succeeded && begin_call(exchange), STAGE_CALLING);
    } else {
        move_on(exchange, succeeded, STAGE_READY);
        call_release(&exchange->call);
    }
}

static void on_translated(struct errand *errand)
{
    struct exchange *exchange = OWNER_OF(errand, struct exchange, translation);
    end_translation(exchange, errand->succeeded);
    schedule(exchange);
}

/* This and the next two return whether another step can follow at once. */
static bool translate(struct exchange *exchange, bool is_short)
{
    exchange->most_memory = exchange->http->service->policy->most_memory;
    if (is_short)
        end_translation(exchange, run_translation(&exchange->translation, NULL));
    else
        clerk_submit(&exchange->http->translator, &exchange->translation);
    return is_short;
}

static bool run_call(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    bool writes = exchange->content == CONTENT_LINES;
    enum progress progress = writes ? writing_run(&exchange->writing, call) : call_run(call);
    if (progress == CALL_SLICED)
        schedule(exchange);
    if (progress == CALL_SLICED || progress == CALL_WAITING)
        return false;
    if (progress == CALL_DONE &&
        (writes ? exchange->writing.needs_commit : call_needs_commit(call))) {
        exchange->stage = STAGE_SAVING;
        committer_wait(&exchange->http->service->committer, &exchange->waiter);
    } else {
        move_on(exchange, progress == CALL_DONE, stage_after_call(exchange));
    }
    params_free(&exchange->params);
    return true;
}

static bool decodes_quickly(const struct exchange *exchange)
{
    return exchange->content == CONTENT_LINES ? !exchange->writing.gzipped
                                              : exchange->body.size <= SHORT_JSON_BYTES;
}

static bool step(struct exchange *exchange)
{
    switch (exchange->stage) {
    case STAGE_DECODING:
        return translate(exchange, decodes_quickly(exchange));
    case STAGE_CALLING:
        return run_call(exchange);
    case STAGE_ENCODING:
        return translate(exchange, exchange->call.result.size <= SHORT_RESULT_BYTES);
    default:
        return false;
    }
}

static void advance(struct exchange *exchange)
{
    while (step(exchange))
        continue;
    bool waiting = exchange->stage != STAGE_READY;
    if (waiting && !exchange->suspended)
        MHD_suspend_connection(exchange->connection);
    else if (!waiting && exchange->suspended)
        MHD_resume_connection(exchange->connection);
    exchange->suspended = waiting;
    if (exchange->http->stopping)
        client_linger(exchange->client);
}

void exchange_write(struct exchange *exchange)
{
    exchange->stage = STAGE_DECODING;
    advance(exchange);
}

void exchange_call(struct exchange *exchange, struct text method)
{
    exchange->method = method;
    exchange->stage = STAGE_DECODING;
    advance(exchange);
}

void exchanges_take_turns(struct http *http)
{
    /* Those that are scheduled again go behind `last`, and wait for the next round. */
    struct exchange *last = http->runnable ? http->runnable->prev : NULL;
    for (bool more = last; more;) {
        struct exchange *exchange = http->runnable;
        more = exchange != last;
        DL_DELETE(http->runnable, exchange);
        exchange->prev = NULL;
        advance(exchange);
    }
}

bool exchange_abandon(struct exchange *exchange)
{
    if (exchange->stage != STAGE_SAVING)
        return !exchange->suspended;
    committer_cancel(&exchange->http->service->committer, &exchange->waiter);
    error_set(&exchange->call.error, ERROR_STORAGE_FAILED,
              "the daemon stopped before it could save");
    move_on(exchange, false, STAGE_READY);
    schedule(exchange);
    return true;
}

struct exchange *exchange_new(struct client *client, struct MHD_Connection *connection)
{
    struct exchange *exchange = heap_new(sizeof *exchange);
    if (!exchange)
        return NULL;
    *exchange = (struct exchange){.http = client->http,
                                  .client = client,
                                  .connection = connection,
                                  .translation = {.run = run_translation, .done = on_translated},
                                  .waiter.on_durable = on_durable};
    call_init(&exchange->call, client->http->service, on_wake);
    client->exchange = exchange;
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    exchange->client->exchange = NULL;
    call_free(&exchange->call);
    buffer_free(&exchange->body);
    params_free(&exchange->params);
    intake_release(&exchange->writing.intake);
    heap_free(exchange);
}
