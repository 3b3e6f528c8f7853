#include "daemon/mqtt/poller.h"

#include "proto/heap.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

struct poller *poller_new(uv_loop_t *loop, int socket, void *owner)
{
    struct poller *poller = heap_zeroed(sizeof *poller);
    if (!poller)
        return NULL;
    poller->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (poller->socket >= 0 && uv_poll_init(loop, &poller->poll, poller->socket) == 0) {
        poller->poll.data = owner;
        return poller;
    }
    if (poller->socket >= 0)
        close(poller->socket);
    heap_free(poller);
    return NULL;
}

void poller_for(struct poller *poller, int events, uv_poll_cb on_event)
{
    if (events != poller->events)
        uv_poll_start(&poller->poll, events, on_event);
    poller->events = events;
}

void poller_cork(const struct poller *poller, bool corked)
{
    setsockopt(poller->socket, IPPROTO_TCP, TCP_CORK, &(int){corked}, sizeof(int));
}

bool poller_discard(const struct poller *poller)
{
    char bytes[16 << 10];
    ssize_t size = read(poller->socket, bytes, sizeof bytes);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void on_closed(uv_handle_t *poll)
{
    heap_free(poll);
}

void poller_free(struct poller *poller)
{
    uv_close((uv_handle_t *)&poller->poll, on_closed);
    close(poller->socket);
}
