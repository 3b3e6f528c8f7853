#include "daemon/net/listener.h"

#include "daemon/log.h"
#include "proto/heap.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

struct listener {
    union stream socket;
    uv_timer_t retry;
    struct listeners *group;
    struct listener *next;
};

/* libuv offers no further client until this one is accepted, so that is tried until it works. */
static void accept_client(uv_timer_t *retry)
{
    struct listener *listener = retry->data;
    if (!listener->group->accept(listener->group, &listener->socket.stream))
        uv_timer_start(retry, accept_client, 100, 0);
}

static void on_connection(uv_stream_t *socket, int status)
{
    if (status == 0)
        accept_client(&((struct listener *)socket)->retry);
}

/* A killed daemon leaves its socket behind. Anything else at that path is not ours to remove. */
static void remove_if_stale(const struct address *address, const char *path)
{
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)&address->socket, address->size) != 0 &&
        errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

static struct listener *add_listener(struct listeners *listeners, const struct address *address)
{
    struct listener *listener = heap_zeroed(sizeof *listener);
    if (!listener)
        return NULL;
    if (address->socket.ss_family == AF_UNIX)
        uv_pipe_init(listeners->loop, &listener->socket.pipe, 0);
    else
        uv_tcp_init(listeners->loop, &listener->socket.tcp);
    uv_timer_init(listeners->loop, &listener->retry);
    listener->retry.data = listener;
    listener->group = listeners;
    LL_PREPEND(listeners->all, listener);
    return listener;
}

static int bind_to(struct listener *listener, const struct address *address)
{
    if (address->socket.ss_family != AF_UNIX)
        return uv_tcp_bind(&listener->socket.tcp, (const struct sockaddr *)&address->socket, 0);
    struct sockaddr_un named = *(const struct sockaddr_un *)&address->socket;
    remove_if_stale(address, named.sun_path);
    int status = uv_pipe_bind(&listener->socket.pipe, named.sun_path);
    /* Until it listens, no one can connect under the mode that the umask gave it. */
    if (status == 0 && chmod(named.sun_path, 0660) != 0)
        return uv_translate_sys_error(errno);
    /* libuv reports a missing folder as a lack of permission. */
    if (status == UV_EACCES && access(dirname(named.sun_path), F_OK) != 0)
        return uv_translate_sys_error(errno);
    return status;
}

/* Says which port it got, since port 0 asks for any. */
static void announce(const struct listener *listener, struct address address)
{
    int size = (int)address.size;
    if (listener->socket.handle.type == UV_TCP)
        uv_tcp_getsockname(&listener->socket.tcp, (struct sockaddr *)&address.socket, &size);
    log_line(LOG_INFO, "%s %s", listener->group->activity, address_name(&address).string);
}

bool listeners_open(struct listeners *listeners, const struct addresses *addresses,
                    struct error *error)
{
    size_t opened = 0;
    int status = 0;
    for (size_t i = 0; i < addresses->count; i++) {
        struct listener *listener = add_listener(listeners, &addresses->each[i]);
        if (!listener)
            return FAIL_MEMORY(error);
        status = bind_to(listener, &addresses->each[i]);
        if (status == 0)
            status = uv_listen(&listener->socket.stream, SOMAXCONN, on_connection);
        if (status == UV_EADDRNOTAVAIL || status == UV_EAFNOSUPPORT) /* ::1 without IPv6 */
            continue;
        if (status != 0)
            return FAIL(error, ERROR_BAD_ADDRESS, "%s", uv_strerror(status));
        announce(listener, addresses->each[i]);
        opened++;
    }
    return opened > 0 || FAIL(error, ERROR_BAD_ADDRESS, "%s", uv_strerror(status));
}

bool listeners_adopt(struct listeners *listeners, int descriptor, struct error *error)
{
    struct address address = {.size = sizeof address.socket};
    if (getsockname(descriptor, (struct sockaddr *)&address.socket, &address.size) != 0)
        return FAIL(error, ERROR_BAD_ADDRESS, "%s", strerror(errno));
    struct listener *listener = add_listener(listeners, &address);
    if (!listener)
        return FAIL_MEMORY(error);
    union stream *socket = &listener->socket;
    int status = socket->handle.type == UV_TCP ? uv_tcp_open(&socket->tcp, descriptor)
                                               : uv_pipe_open(&socket->pipe, descriptor);
    if (status == 0)
        status = uv_listen(&socket->stream, SOMAXCONN, on_connection);
    if (status != 0)
        return FAIL(error, ERROR_BAD_ADDRESS, "%s", uv_strerror(status));
    announce(listener, address);
    return true;
}

static void on_retry_closed(uv_handle_t *retry)
{
    heap_free(retry->data);
}

static void on_socket_closed(uv_handle_t *socket)
{
    uv_close((uv_handle_t *)&((struct listener *)socket)->retry, on_retry_closed);
}

void listeners_close(struct listeners *listeners)
{
    for (; listeners->all; listeners->all = listeners->all->next) {
        uv_timer_stop(&listeners->all->retry);
        uv_close(&listeners->all->socket.handle, on_socket_closed);
    }
}
