#include "daemon/net/connection.h"

#include "daemon/net/rpc.h"

#include <utlist.h>

enum {
    SHORTEST_READ = 64 << 10,
    LONGEST_READ = 1 << 20,
    MOST_UNSENT = 1 << 20,
    TURN_NS = 250000,
    LINGER_MS = 3000,
};

struct links {
    struct connection *prev, *next;
};

struct connection {
    union stream socket;
    struct server *server;
    struct links all, runnable, holding;

    struct buffer input;
    size_t consumed;
    struct rpc rpc;
    struct call call;
    enum { IDLE, CALLING, WAITING } activity;
    uint64_t round, effort; /* spent in that round of the loop */

    /* At most two commits are awaited, the one syncing and the next: an odd and an even one. */
    struct buffer held[2], ready, sending;
    uv_write_t write;
    uv_shutdown_t shutdown;
    uv_timer_t deadline;

    bool reading;
    bool input_ended;
    bool refusing; /* no further call is begun, and input is thrown away */
    bool muted;    /* replies cannot be delivered, and are thrown away */
    bool quiet;    /* it was sending nothing, so there is no need to read to the end */
    enum { OPEN, SHUTTING, SHUT, CLOSED } state;
};

static void advance(struct connection *connection);

#define LIST_ADD(server, list, connection)                                \
    do {                                                                  \
        if (!(connection)->list.prev)                                     \
            DL_APPEND2((server)->list, connection, list.prev, list.next); \
    } while (0)

#define LIST_REMOVE(server, list, connection)                             \
    do {                                                                  \
        if ((connection)->list.prev)                                      \
            DL_DELETE2((server)->list, connection, list.prev, list.next); \
        (connection)->list = (struct links){0};                           \
    } while (0)

static void schedule(struct connection *connection)
{
    LIST_ADD(connection->server, runnable, connection);
    server_run_turns(connection->server);
}

static void on_wake(struct turn *turn)
{
    struct connection *connection =
        (struct connection *)((char *)turn - offsetof(struct connection, call.turn));
    connection->activity = CALLING;
    schedule(connection);
}

static void on_deadline(uv_timer_t *timer)
{
    struct connection *connection = timer->data;
    connection->muted = connection->input_ended = true;
    advance(connection);
}

static void say_error(struct connection *connection, const struct error *error)
{
    if (connection->rpc.is_notification)
        server_warn(connection->server, "a notification failed", error);
    else
        rpc_pack_error(&connection->rpc, error, &connection->ready);
}

static void say_result(struct connection *connection)
{
    const struct call *call = &connection->call;
    struct buffer *out = &connection->ready;
    if (connection->rpc.is_notification)
        return;
    if (call_needs_commit(call)) {
        out = &connection->held[committer_await(&call->service->committer) % 2];
        LIST_ADD(connection->server, holding, connection);
    }
    rpc_pack_result(&connection->rpc, &call->result, out);
}

static void end_call(struct connection *connection, bool succeeded)
{
    if (succeeded)
        say_result(connection);
    else
        say_error(connection, &connection->call.error);
    connection->consumed += rpc_finish(&connection->rpc);
    connection->activity = IDLE;
}

static void break_off(struct connection *connection, const struct error *error)
{
    rpc_pack_error(&connection->rpc, error, &connection->ready);
    connection->refusing = true;
}

/* Returns whether there was a whole message. */
static bool begin_call(struct connection *connection)
{
    struct call *call = &connection->call;
    if (connection->consumed == connection->input.size)
        return false;
    struct text unread = {connection->input.bytes + connection->consumed,
                          connection->input.size - connection->consumed};
    switch (rpc_read(&connection->rpc, unread, connection->input_ended, call)) {
    case RPC_BEGUN:
        connection->activity = CALLING;
        return true;
    case RPC_REFUSED:
        connection->effort += call->effort;
        end_call(connection, false);
        return true;
    case RPC_PARTIAL:
        return false;
    case RPC_BROKEN:
        break;
    }
    break_off(connection, &call->error);
    return false;
}

static void run_call(struct connection *connection)
{
    enum progress progress = call_run(&connection->call);
    connection->effort += connection->call.effort;
    if (progress == CALL_WAITING)
        connection->activity = WAITING;
    else if (progress == CALL_SLICED)
        connection->effort += TURN_NS;
    else
        end_call(connection, progress == CALL_DONE);
}

static size_t unsent(const struct connection *connection)
{
    return connection->held[0].size + connection->held[1].size + connection->ready.size +
           connection->sending.size;
}

/* Runs calls for one turn. Returns whether it stopped for lack of input. */
static bool serve(struct connection *connection)
{
    if (connection->round != connection->server->round) {
        connection->round = connection->server->round;
        connection->effort = 0;
    }
    while (connection->activity != WAITING) {
        if (connection->effort >= TURN_NS) {
            schedule(connection);
            return false;
        }
        if (connection->activity == CALLING)
            run_call(connection);
        else if (!connection->refusing && !connection->muted && unsent(connection) > MOST_UNSENT)
            return false;
        else if (connection->refusing || !begin_call(connection))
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

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    buffer_free(&connection->sending);
    connection->muted |= status < 0;
    advance(connection);
}

static void send_ready(struct connection *connection)
{
    /* A reply that lacked memory is incomplete. Hanging up is the only honest answer. */
    if (connection->ready.failed)
        connection->muted = connection->refusing = connection->input_ended = true;
    if (connection->muted)
        buffer_free(&connection->ready);
    if (connection->ready.size == 0 || connection->sending.size > 0)
        return;
    buffer_move(&connection->sending, &connection->ready);
    uv_buf_t bytes = {connection->sending.bytes, connection->sending.size};
    if (uv_write(&connection->write, &connection->socket.stream, &bytes, 1, on_written) < 0) {
        buffer_free(&connection->sending);
        connection->muted = true;
        schedule(connection);
    }
}

static void on_allocate(uv_handle_t *socket, size_t suggested, uv_buf_t *space)
{
    struct connection *connection = socket->data;
    struct buffer *input = &connection->input;
    size_t expected = connection->refusing ? 0 : connection->rpc.frame.size;
    size_t missing = expected > input->size ? expected - input->size : 0;
    size_t size = SHORTEST_READ + (missing < LONGEST_READ ? missing : LONGEST_READ);
    (void)suggested;
    *space = buffer_reserve(input, size) ? (uv_buf_t){input->bytes + input->size, size}
                                         : (uv_buf_t){NULL, 0};
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *space)
{
    struct connection *connection = socket->data;
    struct error error;
    (void)space;
    if (size >= 0) {
        connection->input.size += (size_t)size;
    } else if (size == UV_ENOBUFS && !connection->refusing) {
        error_set_memory(&error);
        break_off(connection, &error);
    } else {
        connection->input_ended = true;
        connection->muted |= size != UV_EOF;
    }
    advance(connection);
}

static void set_reading(struct connection *connection, bool reading)
{
    if (reading && !connection->reading &&
        uv_read_start(&connection->socket.stream, on_allocate, on_read) < 0) {
        connection->input_ended = true;
        schedule(connection);
    } else if (!reading && connection->reading) {
        uv_read_stop(&connection->socket.stream);
    }
    connection->reading = reading;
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
    rpc_free(&connection->rpc);
    heap_free(connection);
    server_connection_closed(server);
}

static void on_socket_closed(uv_handle_t *socket)
{
    struct connection *connection = socket->data;
    uv_close((uv_handle_t *)&connection->deadline, on_timer_closed);
}

static void close_connection(struct connection *connection)
{
    connection->state = CLOSED;
    LIST_REMOVE(connection->server, all, connection);
    LIST_REMOVE(connection->server, runnable, connection);
    LIST_REMOVE(connection->server, holding, connection);
    uv_close(&connection->socket.handle, on_socket_closed);
}

static void on_shut(uv_shutdown_t *shutdown, int status)
{
    struct connection *connection = shutdown->handle->data;
    (void)status;
    if (connection->state == SHUTTING)
        connection->state = SHUT;
    advance(connection);
}

/* For when no more calls will come. Closing with input unread would reset the connection, and
 * could take the last replies with it. */
static void end_when_flushed(struct connection *connection)
{
    if (connection->refusing && !uv_is_active((uv_handle_t *)&connection->deadline))
        uv_timer_start(&connection->deadline, on_deadline, LINGER_MS, 0);
    if (!connection->muted && (unsent(connection) > 0 || connection->holding.prev))
        return;
    if (!connection->muted && connection->state == OPEN) {
        connection->state = SHUTTING;
        connection->muted =
            uv_shutdown(&connection->shutdown, &connection->socket.stream, on_shut) < 0;
    }
    bool peer_done = connection->input_ended || connection->quiet;
    if (connection->muted || (connection->state == SHUT && peer_done))
        close_connection(connection);
}

/* Does whatever is now possible. Every event on a connection ends here. */
static void advance(struct connection *connection)
{
    if (connection->state == CLOSED)
        return;
    bool hungry = serve(connection);
    if (hungry)
        tidy_input(connection);
    send_ready(connection);
    set_reading(connection, hungry && !connection->input_ended);
    if (hungry && (connection->input_ended || connection->refusing))
        end_when_flushed(connection);
}

/* Closes at once: libuv accepts a whole crowd in one go, and would run out of descriptors. */
static void turn_away(struct connection *connection)
{
    struct error error;
    error_set(&error, ERROR_LIMIT_EXCEEDED, "the daemon has its limit of %zu connections",
              connection->server->most_connections);
    server_warn(connection->server, "a client was turned away", &error);
    break_off(connection, &error);
    uv_buf_t bytes = {connection->ready.bytes, connection->ready.size};
    if (!connection->ready.failed)
        uv_try_write(&connection->socket.stream, &bytes, 1);
    close_connection(connection);
}

bool connection_accept(struct server *server, uv_stream_t *listener)
{
    struct connection *connection = heap_zeroed(sizeof *connection);
    if (!connection)
        return false;
    connection->server = server;
    call_init(&connection->call, server->service, on_wake);
    if (listener->type == UV_TCP) {
        uv_tcp_init(server->loop, &connection->socket.tcp);
        uv_tcp_nodelay(&connection->socket.tcp, 1);
        uv_tcp_keepalive(&connection->socket.tcp, 1, 60); /* a sensor can vanish without a word */
    } else {
        uv_pipe_init(server->loop, &connection->socket.pipe, 0);
    }
    uv_timer_init(server->loop, &connection->deadline);
    connection->socket.handle.data = connection->deadline.data = connection;
    LIST_ADD(server, all, connection);
    server->connection_count++;
    if (uv_accept(listener, &connection->socket.stream) < 0 || !rpc_init(&connection->rpc))
        close_connection(connection);
    else if (server->connection_count > server->most_connections)
        turn_away(connection);
    else
        advance(connection);
    return true;
}

void connections_take_turns(struct server *server)
{
    /* Those that are scheduled again go behind `last`, and wait for the next round. */
    struct connection *last = server->runnable ? server->runnable->runnable.prev : NULL;
    for (bool more = last; more;) {
        struct connection *connection = server->runnable;
        more = connection != last;
        LIST_REMOVE(server, runnable, connection);
        advance(connection);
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
        send_ready(connection);
        if (connection->sending.size == 0) /* or else on_written comes */
            schedule(connection);
    }
}

void connections_wind_down(struct server *server)
{
    for (struct connection *connection = server->all; connection;
         connection = connection->all.next) {
        connection->quiet =
            connection->reading && connection->input.size == 0 && unsent(connection) == 0;
        connection->refusing = true;
        schedule(connection);
    }
}
