#include "daemon/net/wire.h"

enum { FRUGAL_READ = 4 << 10, USUAL_READ = 64 << 10, LONGEST_READ = 1 << 20 };

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    buffer_free(&connection->sending);
    connection->muted |= status < 0;
    connection_advance(connection);
}

void wire_send(struct connection *connection)
{
    struct buffer *ready = &connection->ready;
    if (connection->tls.ssl && !ready->failed) {
        tls_seal(&connection->tls, ready);
        ready = &connection->tls.sealed;
    }
    /* A reply that lacked memory is incomplete. Hanging up is the only honest answer. */
    if (ready->failed)
        connection->muted = connection->refusing = connection->input_ended = true;
    if (connection->muted)
        buffer_free(ready);
    if (ready->size == 0 || connection->sending.size > 0)
        return;
    buffer_move(&connection->sending, ready);
    uv_buf_t bytes = {connection->sending.bytes, connection->sending.size};
    if (uv_write(&connection->write, &connection->socket.stream, &bytes, 1, on_written) < 0) {
        buffer_free(&connection->sending);
        connection->muted = true;
        connection_schedule(connection);
    }
}

static void on_shut(uv_shutdown_t *shutdown, int status)
{
    struct connection *connection = shutdown->handle->data;
    (void)status;
    if (connection->state == SHUTTING)
        connection->state = SHUT;
    connection_advance(connection);
}

void wire_shut(struct connection *connection)
{
    if (connection->tls.stage == TLS_OPEN) {
        tls_end(&connection->tls);
        wire_send(connection);
    }
    if (connection->muted || connection->sending.size > 0)
        return;
    connection->state = SHUTTING;
    connection->muted = uv_shutdown(&connection->shutdown, &connection->socket.stream, on_shut) < 0;
}

/* The buffer stays as long as part of a message is in it, so it is small for a stranger, and when
 * memory is short. */
static size_t read_size(const struct connection *connection)
{
    size_t expected = connection->rpc.frame.size, held = connection->input.size;
    size_t missing = expected > held ? expected - held : 0;
    if (connection->refusing)
        return USUAL_READ;
    if (connection->strangers.prev ||
        heap_used() + USUAL_READ > connection->call.service->policy->most_memory)
        return FRUGAL_READ;
    return USUAL_READ + (missing < LONGEST_READ ? missing : LONGEST_READ);
}

static void on_allocate(uv_handle_t *socket, size_t suggested, uv_buf_t *space)
{
    struct connection *connection = socket->data;
    struct server *server = connection->server;
    struct buffer *input = &connection->input;
    size_t size = read_size(connection);
    (void)suggested;
    if (connection->tls.ssl)
        *space = (uv_buf_t){server->records,
                            size < sizeof server->records ? size : sizeof server->records};
    else if (buffer_reserve(input, size))
        *space = (uv_buf_t){input->bytes + input->size, size};
    else
        *space = (uv_buf_t){NULL, 0};
}

/* It is told so in the only way that it can read, and none of its calls is run. */
static void refuse_plain_client(struct connection *connection)
{
    struct error error;
    error_set(&error, ERROR_TLS, "this port speaks only TLS, and the client does not");
    tls_free(&connection->tls);
    connection->call.grant = &grant_of_nothing;
    connection_warn(connection, "a client was refused", &error);
    connection_break_off(connection, &error);
}

static void decrypt(struct connection *connection, struct text records)
{
    struct error error;
    switch (tls_receive(&connection->tls, records, &connection->input, &error)) {
    case TLS_MORE:
        break;
    case TLS_ENDED:
        connection->input_ended = true;
        break;
    case TLS_FAILED:
        connection_warn(connection, "TLS failed", &error);
        connection->refusing = true;
        break;
    case TLS_ABSENT:
        refuse_plain_client(connection);
        break;
    }
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *space)
{
    struct connection *connection = socket->data;
    struct error error;
    connection->received += size > 0 ? (size_t)size : 0;
    if (size >= 0 && connection->tls.ssl) {
        decrypt(connection, (struct text){space->base, (size_t)size});
    } else if (size >= 0) {
        connection->input.size += (size_t)size;
    } else if (size == UV_ENOBUFS && !connection->refusing) {
        error_set_memory(&error);
        connection_break_off(connection, &error);
    } else {
        connection->input_ended = true;
        connection->muted |= size != UV_EOF;
    }
    connection_advance(connection);
}

void wire_set_reading(struct connection *connection, bool reading)
{
    if (reading && !connection->reading &&
        uv_read_start(&connection->socket.stream, on_allocate, on_read) < 0) {
        connection->input_ended = true;
        connection_schedule(connection);
    } else if (!reading && connection->reading) {
        uv_read_stop(&connection->socket.stream);
    }
    connection->reading = reading;
}
