/* Bytes to and from the daemon, with a bound on every wait. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

struct channel {
    int socket, timeout_ms; /* the socket is -1 while there is none */
    bool hung_up;           /* as opposed to silent */
    struct buffer input;
    size_t taken; /* from the front of `input` */
};

/* Closes any earlier connection, and waits up to `wait_ms` for the new one. */
bool channel_open(struct channel *channel, const char *address, int wait_ms, struct error *error);
void channel_close(struct channel *channel);

/* Reads while it writes: the daemon stops reading from a client that leaves its replies unread. */
bool channel_write(struct channel *channel, struct text bytes, struct error *error);

/* Whether the daemon has hung up, with nothing left to read. It does not wait. */
bool channel_is_stale(struct channel *channel, struct error *error);

/* Waits for more input. */
bool channel_read(struct channel *channel, struct error *error);

static inline struct text channel_unread(const struct channel *channel)
{
    if (channel->taken == 0)
        return buffer_text(&channel->input);
    return (struct text){channel->input.bytes + channel->taken,
                         channel->input.size - channel->taken};
}
