/* Bytes to and from the daemon, with a bound on every wait. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

struct channel {
    int socket, timeout_ms;
    struct buffer input;
    size_t taken; /* from the front of `input` */
};

bool channel_open(struct channel *channel, const char *address, int timeout_ms,
                  struct error *error);
void channel_close(struct channel *channel);

/* Reads while it writes: the daemon stops reading from a client that leaves its replies unread. */
bool channel_write(struct channel *channel, struct text bytes, struct error *error);

/* Waits for more input. */
bool channel_read(struct channel *channel, struct error *error);

static inline struct text channel_unread(const struct channel *channel)
{
    if (channel->taken == 0)
        return buffer_text(&channel->input);
    return (struct text){channel->input.bytes + channel->taken,
                         channel->input.size - channel->taken};
}
