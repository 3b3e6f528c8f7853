/* Bytes to and from the daemon, with a bound on every wait. */
#pragma once

#include "client/lib/tls.h"
#include "proto/address.h"

struct channel {
    int socket, timeout_ms; /* the socket is -1 while there is none */
    bool hung_up;           /* as opposed to silent */
    struct tls *tls;        /* NULL in the clear; it outlasts each connection */
    uint64_t received;      /* bytes, before decryption */
    struct buffer input;
    size_t taken; /* from the front of `input` */
};

/* Tries each address for up to `wait_ms`. With TLS, nothing may be written before channel_secure.
 */
bool channel_open(struct channel *channel, const struct addresses *found, int wait_ms,
                  struct error *error);
bool channel_secure(struct channel *channel, int64_t deadline_ms, struct error *error);
void channel_close(struct channel *channel);

/* Reads while it writes: the daemon stops reading from a client that leaves its replies unread. */
bool channel_write(struct channel *channel, struct text bytes, struct error *error);

/* Whether the daemon has hung up, with nothing left to read. It does not wait. */
bool channel_is_stale(struct channel *channel, struct error *error);

/* Whether a read would find something within that time. */
bool channel_has_input(const struct channel *channel, int wait_ms);

/* Waits for more input. */
bool channel_read(struct channel *channel, int wait_ms, struct error *error);

static inline struct text channel_unread(const struct channel *channel)
{
    if (channel->taken == 0)
        return buffer_text(&channel->input);
    return (struct text){channel->input.bytes + channel->taken,
                         channel->input.size - channel->taken};
}
