#include "daemon/net/connection.h"

#include "daemon/net/admission.h"
#include "daemon/net/events.h"
#include "daemon/net/wire.h"

enum {
    MOST_UNSENT = 1 << 20,
    LINGER_MS = 3000,
    STALL_MS = 2000,
    SHEDDING_GAP_MS = 100,
    TRIFLING_BYTES = 16 << 10,
};

void connection_schedule(struct connection *connection)
{
    LIST_ADD(connection->server, runnable, connection);
    server_run_turns(connection->server);
}

static void on_wake(struct turn *turn)
{
    struct connection *connection = OWNER_OF(turn, struct connection, call.turn);
    connection->activity = CALLING;
    connection_schedule(connection);
}

static void on_deadline(uv_timer_t *timer)
{
    struct connection *connection = timer->data;
    connection->muted = connection->input_ended = true;
    connection_advance(connection);
}

static void on_alarm(uv_timer_t *timer)
{
    struct connection *connection = timer->data;
    if (connection->activity == PAUSED)
        connection->activity = IDLE;
    connection_advance(connection);
}

void connection_set_alarm(struct connection *connection, uint64_t milliseconds)
{
    if (connection->strangers.prev) /* its deadline, which it has met, is on the same timer */
        admission_review(connection);
    uv_timer_start(&connection->deadline, on_alarm, milliseconds, 0);
}

void connection_warn(const struct connection *connection, const char *what,
                     const struct error *error)
{
    server_warn(&connection->peer, what, error);
}

void connection_break_off(struct connection *connection, const struct error *error)
{
    connection->dialect->say_last(connection, error);
    connection->refusing = true;
}

static void run_call(struct connection *connection)
{
    enum progress progress = call_run(&connection->call);
    connection->effort += connection->call.effort;
    if (progress == CALL_WAITING) {
        connection->activity = WAITING;
    } else if (progress == CALL_SLICED) {
        connection->effort += TURN_NS;
    } else {
        connection->activity = IDLE;
        connection->dialect->end_call(connection, progress == CALL_DONE);
    }
}

size_t connection_unsent(const struct connection *connection)
{
    return connection->held[0].size + connection->held[1].size + connection->ready.size +
           connection->tls.sealed.size + connection->sending.size;
}

static bool memory_is_short(const struct server *server)
{
    return heap_used() > server->service->policy->most_memory / 8 * 7;
}

/* Its replies wait for it to read, or its message for it to finish. */
static bool is_stalled(const struct connection *connection, uint64_t now)
{
    return connection->activity == IDLE && !connection->holding.prev &&
           now - connection->active_at > STALL_MS &&
           connection_unsent(connection) + connection->input.size + connection->call.upload.size >
               TRIFLING_BYTES;
}

static void shed_stalled(struct server *server)
{
    uint64_t now = uv_now(server->loop);
    if (now - server->shed_at < SHEDDING_GAP_MS)
        return;
    server->shed_at = now;
    for (struct connection *connection = server->all, *next; connection; connection = next) {
        next = connection->all.next;
        if (is_stalled(connection, now)) {
            connection_warn(connection, "a client was cut off",
                            &(struct error){.message = "it has stalled, and memory is short"});
            connection->muted = connection->refusing = connection->input_ended = true;
            connection_schedule(connection);
        }
    }
}

size_t connection_most_unsent(const struct connection *connection)
{
    return memory_is_short(connection->server) ? TRIFLING_BYTES : MOST_UNSENT;
}

static bool is_backed_up(const struct connection *connection)
{
    return !connection->refusing && !connection->muted &&
           connection_unsent(connection) > connection_most_unsent(connection);
}

/* Runs calls for one turn. Returns whether it stopped for lack of input. */
static bool serve(struct connection *connection)
{
    if (connection->round != connection->server->round) {
        connection->round = connection->server->round;
        connection->effort = 0;
    }
    while (connection->activity == IDLE || connection->activity == CALLING) {
        if (connection->effort >= TURN_NS) {
            connection_schedule(connection);
            return false;
        }
        if (connection->activity == CALLING)
            run_call(connection);
        else if (is_backed_up(connection))
            return false;
        else if (connection->refusing || !connection->dialect->take(connection))
            return true;
    }
    return false;
}

/* An idle connection keeps no buffers. */
static void tidy_input(struct connection *connection)
{
    if (connection->refusing || connection->consumed == connection->input.size) {
        buffer_free(&connection->input);
        call_release(&connection->call);
    } else {
        buffer_drop_front(&connection->input, connection->consumed);
    }
    connection->consumed = 0;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct connection *connection = timer->data;
    struct server *server = connection->server;
    struct buffer *buffers[] = {&connection->input, &connection->held[0], &connection->held[1],
                                &connection->ready, &connection->sending};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    call_free(&connection->call);
    connection->dialect->free(connection);
    tls_free(&connection->tls);
    heap_free(connection);
    server_release(server);
}

static void on_socket_closed(uv_handle_t *socket)
{
    struct connection *connection = socket->data;
    uv_close((uv_handle_t *)&connection->deadline, on_timer_closed);
}

void connection_close(struct connection *connection)
{
    connection->state = CLOSED;
    connection->server->open_count--;
    connection->server->stranger_count -= connection->strangers.prev != NULL;
    uv_timer_stop(&connection->deadline);
    events_end(connection);
    LIST_REMOVE(connection->server, strangers, connection);
    LIST_REMOVE(connection->server, all, connection);
    LIST_REMOVE(connection->server, runnable, connection);
    LIST_REMOVE(connection->server, holding, connection);
    uv_close(&connection->socket.handle, on_socket_closed);
}

/* For when no more calls will come. Closing with input unread would reset the connection, and
 * could take the last replies with it. */
static void end_when_flushed(struct connection *connection)
{
    events_end(connection);
    if (connection->refusing && !connection->lingering) {
        connection->lingering = true;
        uv_timer_start(&connection->deadline, on_deadline, LINGER_MS, 0);
    }
    if (!connection->muted && (connection_unsent(connection) > 0 || connection->holding.prev))
        return;
    if (!connection->muted && connection->state == OPEN)
        wire_shut(connection);
    bool peer_done = connection->input_ended || connection->quiet;
    if (connection->muted || (connection->state == SHUT && peer_done))
        connection_close(connection);
}

void connection_advance(struct connection *connection)
{
    if (connection->state == CLOSED)
        return;
    connection->active_at = uv_now(connection->server->loop);
    if (memory_is_short(connection->server))
        shed_stalled(connection->server);
    bool hungry = serve(connection);
    if (connection->strangers.prev)
        admission_review(connection);
    if (hungry)
        tidy_input(connection);
    events_catch_up(connection);
    wire_send(connection);
    wire_set_reading(connection, hungry && !connection->input_ended);
    if (hungry && (connection->input_ended || connection->refusing))
        end_when_flushed(connection);
}

struct connection *connection_new(struct server *server, const struct dialect *dialect,
                                  uv_handle_type type)
{
    struct connection *connection = heap_zeroed(sizeof *connection);
    if (!connection)
        return NULL;
    connection->server = server;
    connection->dialect = dialect;
    call_init(&connection->call, server->service, on_wake);
    if (type == UV_TCP) {
        uv_tcp_init(server->loop, &connection->socket.tcp);
        uv_tcp_nodelay(&connection->socket.tcp, 1);
        uv_tcp_keepalive(&connection->socket.tcp, 1, 60); /* a sensor can vanish without a word */
    } else {
        uv_pipe_init(server->loop, &connection->socket.pipe, 0);
    }
    uv_timer_init(server->loop, &connection->deadline);
    connection->socket.handle.data = connection->deadline.data = connection;
    LIST_ADD(server, all, connection);
    server_hold(server);
    server->open_count++;
    return connection;
}

void connections_take_turns(struct server *server)
{
    /* Those that are scheduled again go behind `last`, and wait for the next round. */
    struct connection *last = server->runnable ? server->runnable->runnable.prev : NULL;
    for (bool more = last; more;) {
        struct connection *connection = server->runnable;
        more = connection != last;
        LIST_REMOVE(server, runnable, connection);
        connection_advance(connection);
    }
}

void connections_release(struct server *server, uint64_t commit)
{
    for (struct connection *connection = server->holding, *next; connection; connection = next) {
        const struct buffer *later = &connection->held[(commit + 1) % 2];
        next = connection->holding.next;
        buffer_move(&connection->ready, &connection->held[commit % 2]);
        if (later->size == 0 && !later->failed)
            LIST_REMOVE(server, holding, connection);
        wire_send(connection);
        if (connection->sending.size == 0) /* or else on_written comes */
            connection_schedule(connection);
    }
}

void connection_wind_down(struct connection *connection)
{
    connection->dialect->wind_down(connection);
    connection_schedule(connection);
}
