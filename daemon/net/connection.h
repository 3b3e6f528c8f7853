/* One client. Its calls run one at a time, in the order sent.
 *
 * It reads only when it has no call under way and few replies unsent, so a client that does not
 * read, or sends faster than its model learns, is held back by TCP. The reply to a change is held
 * until that change is on disk. It ends by sending every reply, shutting down, and reading to the
 * end; only a client that outstays a deadline, or stalls while memory is short, is cut off. */
#pragma once

#include "daemon/net/dialect.h"
#include "daemon/net/rpc.h"
#include "daemon/net/server.h"
#include "daemon/net/tls.h"

#include <utlist.h>

struct links {
    struct connection *prev, *next;
};

struct connection {
    union stream socket;
    struct server *server;
    struct links all, runnable, holding, strangers;
    struct address peer; /* its size is 0 on a Unix socket */
    struct tls tls;
    unsigned failures; /* of calls made without a valid token */

    struct buffer input;
    size_t consumed;
    uint64_t received; /* bytes, from the socket */
    const struct dialect *dialect;
    struct rpc rpc;
    struct feeder *feeder; /* in place of that, for lines */
    struct call call;
    struct follower follower;
    enum { IDLE, CALLING, WAITING, PAUSED } activity;
    uint64_t active_at;     /* when anything last happened on it, by the loop's clock */
    uint64_t round, effort; /* spent in that round of the loop */

    /* At most two commits are awaited, the one syncing and the next: an odd and an even one. */
    struct buffer held[2], ready, sending;
    uv_write_t write;
    uv_shutdown_t shutdown;
    uv_timer_t deadline;

    bool reading;
    bool input_ended;
    bool refusing;  /* no further call is begun, and input is thrown away */
    bool muted;     /* replies cannot be delivered, and are thrown away */
    bool lingering; /* the deadline for its end is running */
    bool quiet;     /* it was sending nothing, so there is no need to read to the end */
    enum { OPEN, SHUTTING, SHUT, CLOSED } state;
};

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

/* Its socket is ready to be accepted into. It is freed some time after connection_close. */
struct connection *connection_new(struct server *server, const struct dialect *dialect,
                                  uv_handle_type type);
void connection_close(struct connection *connection);

/* Does whatever is now possible. Every event on a connection ends here. */
void connection_advance(struct connection *connection);

/* Has it advance in the next round of the loop. */
void connection_schedule(struct connection *connection);

/* Has it advance after that long, and ends a pause. It replaces any earlier alarm. */
void connection_set_alarm(struct connection *connection, uint64_t milliseconds);

static inline struct text connection_unread(const struct connection *connection)
{
    const struct buffer *input = &connection->input;
    return input->size ? (struct text){input->bytes + connection->consumed,
                                       input->size - connection->consumed}
                       : text_of("");
}

size_t connection_unsent(const struct connection *connection);

/* With more than this unsent, it begins no call. */
size_t connection_most_unsent(const struct connection *connection);

/* Makes this error its last reply. */
void connection_break_off(struct connection *connection, const struct error *error);

void connection_warn(const struct connection *connection, const char *what,
                     const struct error *error);

/* Has it finish its call under way, and end. */
void connection_wind_down(struct connection *connection);

/* Gives each runnable connection one turn. */
void connections_take_turns(struct server *server);

/* Sends the replies that waited for this commit. */
void connections_release(struct server *server, uint64_t commit);
