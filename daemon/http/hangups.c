#include "daemon/http/hangups.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_AT_ONCE = 1024 };

bool hangups_open(struct hangups *hangups)
{
    hangups->epoll = epoll_create1(EPOLL_CLOEXEC);
    return hangups->epoll >= 0;
}

void hangups_close(struct hangups *hangups)
{
    if (hangups->epoll >= 0)
        close(hangups->epoll);
}

void hangups_watch(const struct hangups *hangups, int socket)
{
    struct epoll_event ended = {.events = EPOLLRDHUP, .data.fd = socket};
    epoll_ctl(hangups->epoll, EPOLL_CTL_ADD, socket, &ended);
}

void hangups_repeat(const struct hangups *hangups)
{
    struct epoll_event ended[MOST_AT_ONCE];
    int count = epoll_wait(hangups->epoll, ended, MOST_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        shutdown(ended[i].data.fd, SHUT_RD);
}
