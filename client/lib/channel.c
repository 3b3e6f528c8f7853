#include "client/lib/channel.h"

#include "proto/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10, ENCRYPT_BYTES = 64 << 10, SEND_BYTES = 2 * TLS_RECORD_BYTES };

/* The events that came; or 0, with errno set. */
static int await(const struct channel *channel, short events, int wait_ms)
{
    struct pollfd watched = {channel->socket, events, 0};
    int64_t deadline = clock_ms() + wait_ms;
    int ready;
    do
        ready = poll(&watched, 1, clock_ms_until(deadline));
    while (ready < 0 && errno == EINTR);
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0 ? watched.revents : 0;
}

/* 0, or why not. */
static int shake_hands(const struct channel *channel, const struct address *address, int wait_ms)
{
    int cause = 0;
    if (connect(channel->socket, (const struct sockaddr *)&address->socket, address->size) == 0)
        return 0;
    if (errno != EINPROGRESS || !await(channel, POLLOUT, wait_ms) ||
        getsockopt(channel->socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) < 0)
        return errno;
    return cause;
}

static int dial(struct channel *channel, const struct address *address, int wait_ms)
{
    int family = address->socket.ss_family;
    channel->socket = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->socket < 0)
        return errno;
    if (family != AF_UNIX)
        setsockopt(channel->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int cause = shake_hands(channel, address, wait_ms);
    if (cause != 0)
        channel_close(channel);
    return cause;
}

bool channel_open(struct channel *channel, const struct addresses *found, int wait_ms,
                  struct error *error)
{
    int cause = 0;
    for (size_t i = 0; i < found->count; i++)
        if ((cause = dial(channel, &found->each[i], wait_ms)) == 0)
            return true;
    return FAIL(error, ERROR_CONNECTION, "%s", strerror(cause));
}

void channel_close(struct channel *channel)
{
    if (channel->socket >= 0)
        close(channel->socket);
    buffer_free(&channel->input);
    *channel =
        (struct channel){.socket = -1, .timeout_ms = channel->timeout_ms, .tls = channel->tls};
}

/* `cause` is an errno, or 0 for an orderly close. */
static bool lost(struct channel *channel, int cause, struct error *error)
{
    channel->hung_up = cause != ETIMEDOUT;
    if (cause == 0)
        return FAIL(error, ERROR_CONNECTION, "learnd closed the connection");
    if (cause == ETIMEDOUT)
        return FAIL(error, ERROR_CONNECTION, "learnd has not answered for %g s",
                    channel->timeout_ms / 1e3);
    return FAIL(error, ERROR_CONNECTION, "the connection to learnd was lost: %s", strerror(cause));
}

/* `size` bytes have come, and lie behind the input. */
static bool accept_bytes(struct channel *channel, size_t size, struct error *error)
{
    struct buffer *input = &channel->input;
    channel->received += size;
    if (!channel->tls) {
        input->size += size;
        return true;
    }
    if (tls_decrypt(channel->tls, (struct text){input->bytes + input->size, size}, input, error))
        return true;
    channel->hung_up = error->code == ERROR_CONNECTION;
    return false;
}

static bool take_in(struct channel *channel, struct error *error)
{
    struct buffer *input = &channel->input;
    if (channel->taken >= input->size / 2) { /* so that moving the rest costs linear time in all */
        buffer_drop_front(input, channel->taken);
        channel->taken = 0;
    }
    if (!buffer_reserve(input, READ_BYTES))
        return FAIL(error, ERROR_CONNECTION, "there is not enough memory for learnd's replies");
    ssize_t size =
        recv(channel->socket, input->bytes + input->size, input->capacity - input->size, 0);
    if (size == 0)
        return lost(channel, 0, error);
    if (size < 0)
        return errno == EAGAIN || lost(channel, errno, error);
    return accept_bytes(channel, (size_t)size, error);
}

/* Takes in all that has come; false if the connection ends there. */
static bool drain(struct channel *channel, struct error *error)
{
    for (uint64_t before = UINT64_MAX; channel->received != before;) {
        before = channel->received;
        if (!take_in(channel, error))
            return false;
    }
    return true;
}

bool channel_is_stale(struct channel *channel, struct error *error)
{
    return channel_unread(channel).size == 0 && !drain(channel, error);
}

bool channel_has_input(const struct channel *channel, int wait_ms)
{
    return await(channel, POLLIN, wait_ms);
}

bool channel_read(struct channel *channel, int wait_ms, struct error *error)
{
    return await(channel, POLLIN, wait_ms) ? take_in(channel, error) : lost(channel, errno, error);
}

static bool await_room(struct channel *channel, struct error *error)
{
    int events = await(channel, POLLIN | POLLOUT, channel->timeout_ms);
    if (!events)
        return lost(channel, errno, error);
    return !(events & POLLIN) || take_in(channel, error);
}

/* A daemon that hangs up may have said why. */
static bool fail_after_reading(struct channel *channel, int cause, struct error *error)
{
    if (!drain(channel, error) && error->code == ERROR_TLS)
        return false;
    return lost(channel, cause, error);
}

static bool send_all(struct channel *channel, struct text bytes, struct error *error)
{
    while (bytes.size > 0) {
        ssize_t size = send(channel->socket, bytes.bytes, bytes.size, MSG_NOSIGNAL);
        if (size >= 0)
            bytes = (struct text){bytes.bytes + size, bytes.size - (size_t)size};
        else if (errno != EAGAIN)
            return fail_after_reading(channel, errno, error);
        else if (!await_room(channel, error))
            return false;
    }
    return true;
}

static bool send_tls_output(struct channel *channel, struct error *error)
{
    char bytes[SEND_BYTES];
    for (size_t size; (size = tls_take_output(channel->tls, bytes, sizeof bytes)) > 0;)
        if (!send_all(channel, (struct text){bytes, size}, error))
            return false;
    return true;
}

bool channel_write(struct channel *channel, struct text bytes, struct error *error)
{
    if (!channel->tls)
        return send_all(channel, bytes, error);
    for (size_t at = 0; at < bytes.size; at += ENCRYPT_BYTES) {
        struct text piece = {bytes.bytes + at, MIN(bytes.size - at, ENCRYPT_BYTES)};
        if (!tls_encrypt(channel->tls, piece, error) || !send_tls_output(channel, error))
            return false;
    }
    return true;
}

bool channel_secure(struct channel *channel, int64_t deadline_ms, struct error *error)
{
    bool going = tls_begin(channel->tls, error) && send_tls_output(channel, error);
    while (going && !tls_is_ready(channel->tls))
        going = channel_read(channel, clock_ms_until(deadline_ms), error) &&
                send_tls_output(channel, error);
    if (!going && error->code == ERROR_CONNECTION)
        error_prefix(error, "the TLS handshake did not finish");
    return going;
}
