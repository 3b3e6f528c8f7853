#include "daemon/http/relay.h"

#include "daemon/http/http.h"
#include "daemon/http/reply.h"
#include "daemon/net/tls.h"

struct side {
    uv_stream_t *socket;
    struct buffer sending;
    uv_write_t write;
    bool input_ended, deaf;
};

struct relay {
    struct relay_plan plan;
    struct tls tls;
    struct side outer, inner;
    struct buffer plain; /* on its way inward */
    uv_pipe_t pair;
    uv_timer_t stall;
    unsigned holds; /* its two handles, and its owner */
    bool ended;
};

static void advance(struct relay *relay);

void relay_free(struct relay *relay)
{
    if (!relay || --relay->holds > 0)
        return;
    tls_free(&relay->tls);
    buffer_free(&relay->plain);
    heap_free(relay);
}

static void on_closed(uv_handle_t *handle)
{
    relay_free(handle->data);
}

void relay_end(struct relay *relay)
{
    if (relay->ended)
        return;
    relay->ended = true;
    uv_close((uv_handle_t *)&relay->pair, on_closed);
    uv_close((uv_handle_t *)&relay->stall, on_closed);
    relay->plan.on_ended(relay->outer.socket);
}

static void on_stalled(uv_timer_t *stall)
{
    relay_end(stall->data);
}

static void on_written(uv_write_t *write, int status)
{
    struct side *side = OWNER_OF(write, struct side, write);
    buffer_free(&side->sending);
    side->deaf |= status < 0;
    advance(write->data);
}

static void send_on(struct side *side, struct buffer *ready)
{
    if (side->deaf)
        buffer_free(ready);
    if (ready->size == 0 || side->sending.size > 0)
        return;
    buffer_move(&side->sending, ready);
    uv_buf_t bytes = {side->sending.bytes, side->sending.size};
    side->deaf = uv_write(&side->write, side->socket, &bytes, 1, on_written) < 0;
    if (side->deaf)
        buffer_free(&side->sending);
}

static void unseal(struct relay *relay, struct text records)
{
    struct error error;
    enum tls_reading reading = tls_receive(&relay->tls, records, &relay->plain, &error);
    if (reading == TLS_ABSENT) {
        error_set(&error, ERROR_TLS, "this port speaks only TLS; use https://");
        reply_at_door(relay->outer.socket, MHD_HTTP_BAD_REQUEST, &error);
    }
    if (reading == TLS_ABSENT || reading == TLS_FAILED)
        server_warn(relay->plan.peer, "TLS failed", &error);
    relay->outer.input_ended = reading != TLS_MORE;
}

static void seal(struct relay *relay, struct text bytes)
{
    struct buffer plain = {0};
    buffer_append(&plain, bytes.bytes, bytes.size);
    relay->tls.sealed.failed |= plain.failed;
    tls_seal(&relay->tls, &plain);
}

static void on_allocate(uv_handle_t *socket, size_t suggested, uv_buf_t *space)
{
    (void)socket, (void)suggested;
    static char arriving[64 << 10]; /* used up before the next read */
    *space = (uv_buf_t){arriving, sizeof arriving};
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *space)
{
    struct relay *relay = socket->data;
    struct side *side = socket == relay->outer.socket ? &relay->outer : &relay->inner;
    if (size < 0)
        side->input_ended = true;
    else if (side == &relay->outer)
        unseal(relay, (struct text){space->base, (size_t)size});
    else
        seal(relay, (struct text){space->base, (size_t)size});
    advance(relay);
}

static void set_reading(struct side *side, bool reading)
{
    if (reading && !side->input_ended)
        uv_read_start(side->socket, on_allocate, on_read);
    else
        uv_read_stop(side->socket);
}

/* Passes each side's end on to the other, after all that came before it. */
static void pass_on_ends(struct relay *relay)
{
    int inner;
    if (relay->inner.input_ended)
        tls_end(&relay->tls);
    else if (relay->outer.input_ended && relay->plain.size + relay->inner.sending.size == 0 &&
             uv_fileno((uv_handle_t *)&relay->pair, &inner) == 0)
        shutdown(inner, SHUT_WR);
}

static void advance(struct relay *relay)
{
    if (!relay->ended && (relay->plain.failed || relay->tls.sealed.failed))
        relay_end(relay);
    if (relay->ended)
        return;
    send_on(&relay->inner, &relay->plain);
    pass_on_ends(relay);
    send_on(&relay->outer, &relay->tls.sealed);
    bool flushed = relay->outer.sending.size == 0;
    set_reading(&relay->inner, flushed);
    set_reading(&relay->outer, flushed && relay->inner.sending.size == 0);
    if (relay->outer.deaf || (flushed && relay->inner.input_ended))
        relay_end(relay);
    else if (flushed)
        uv_timer_stop(&relay->stall);
    else
        uv_timer_start(&relay->stall, on_stalled, HTTP_STALL_SECONDS * 1000, 0);
}

struct relay *relay_start(const struct relay_plan *plan, int *plain)
{
    int pair[2];
    struct relay *relay = heap_new(sizeof *relay);
    if (!relay)
        return NULL;
    *relay = (struct relay){.plan = *plan,
                            .outer.socket = plan->socket,
                            .inner.socket = (uv_stream_t *)&relay->pair,
                            .holds = 1};
    if (!tls_start(&relay->tls, plan->context) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0) {
        relay_free(relay);
        return NULL;
    }
    uv_pipe_init(plan->server->loop, &relay->pair, 0);
    uv_pipe_open(&relay->pair, pair[0]);
    uv_timer_init(plan->server->loop, &relay->stall);
    relay->holds += 2;
    relay->pair.data = relay->stall.data = plan->socket->data = relay;
    relay->inner.write.data = relay->outer.write.data = relay;
    *plain = pair[1];
    advance(relay);
    return relay;
}
