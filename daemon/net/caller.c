/* A connection that makes calls in MessagePack-RPC, and reads their replies. */
#include "daemon/net/admission.h"
#include "daemon/net/events.h"

static bool open_caller(struct connection *connection)
{
    events_offer(connection);
    return rpc_init(&connection->rpc);
}

static void free_caller(struct connection *connection)
{
    rpc_free(&connection->rpc);
}

static void note_failure(struct connection *connection, const struct error *error)
{
    if (error->code == ERROR_TLS)
        connection_warn(connection, "a client was refused", error);
    else if (connection->call.grant->right == RIGHT_NONE)
        admission_note_failure(connection, error);
    else if (connection->rpc.is_notification)
        connection_warn(connection, "a notification failed", error);
}

static void say_error(struct connection *connection, const struct error *error)
{
    note_failure(connection, error);
    if (!connection->rpc.is_notification)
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
}

static bool take(struct connection *connection)
{
    struct call *call = &connection->call;
    struct text unread = connection_unread(connection);
    if (unread.size == 0)
        return false;
    connection->rpc.spare = connection->input.capacity - connection->input.size;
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
    note_failure(connection, &call->error);
    connection_break_off(connection, &call->error);
    return false;
}

static void say_last(struct connection *connection, const struct error *error)
{
    rpc_pack_error(&connection->rpc, error, &connection->ready);
}

static void wind_down(struct connection *connection)
{
    connection->quiet =
        connection->reading && connection->input.size == 0 && connection_unsent(connection) == 0;
    connection->refusing = true;
    events_end(connection);
}

const struct dialect dialect_of_calls = {open_caller, free_caller, take,
                                         end_call,    say_last,    wind_down};
