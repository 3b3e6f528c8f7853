#include "daemon/net/events.h"

#include "proto/pack.h"

static struct connection *connection_of(struct follower *follower)
{
    return OWNER_OF(follower, struct connection, follower);
}

/* Events stop well short of what would hold up its own calls. */
static bool has_room(struct follower *follower)
{
    const struct connection *connection = connection_of(follower);
    return !connection->muted &&
           connection_unsent(connection) < connection_most_unsent(connection) / 4;
}

static void hear(struct follower *follower, struct text event)
{
    struct connection *connection = connection_of(follower);
    struct buffer *out = &connection->ready;
    pack_array(out, 3);
    pack_count(out, RPC_NOTIFICATION);
    pack_string(out, "event");
    pack_array(out, 1);
    buffer_append(out, event.bytes, event.size);
    if (connection->sending.size == 0 && !connection->runnable.prev) /* or else a turn is coming */
        connection_schedule(connection);
}

void events_offer(struct connection *connection)
{
    connection->follower = (struct follower){.has_room = has_room, .hear = hear};
    connection->call.follower = &connection->follower;
}

void events_catch_up(struct connection *connection)
{
    audience_catch_up(&connection->follower);
}

void events_end(struct connection *connection)
{
    audience_leave(&connection->server->service->audience, &connection->follower);
}
