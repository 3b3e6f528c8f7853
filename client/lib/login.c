#include "client/lib/login.h"

#include "client/lib/outbox.h"
#include "client/lib/reply.h"
#include "proto/clock.h"
#include "proto/pack.h"

#include <netinet/in.h>
#include <stdlib.h>

bool login_init(struct login *login, const struct learnd_options *options, struct error *error)
{
    *login = (struct login){
        .address = strdup(options->address ? options->address : LEARND_DEFAULT_ADDRESS),
        .token = options->token ? strdup(options->token) : NULL,
        .allow_clear_token = options->allow_clear_token,
    };
    return (login->address && (login->token || !options->token)) || FAIL_MEMORY(error);
}

void login_free(struct login *login)
{
    free(login->address);
    free(login->token);
}

/* Goes by the very addresses that will be dialled, since a name's may change. */
static bool check_privacy(const struct login *login, const struct addresses *found,
                          struct error *error)
{
    for (size_t i = 0; login->token && !login->allow_clear_token && i < found->count; i++)
        if (!address_is_local(&found->each[i]))
            return FAIL(error, ERROR_BAD_OPTION,
                        "the token would travel to %s in the clear; use TLS, or on a network that "
                        "you trust set allow_clear_token (in learnctl, --allow-clear-token)",
                        QUOTE(text_of(login->address)));
    return true;
}

static bool send_token(const char *token, struct channel *channel, struct error *error)
{
    struct buffer request = {0};
    outbox_pack_head(&request, 0, "auth");
    pack_map(&request, 1);
    pack_string(&request, "token");
    pack_string(&request, token);
    bool sent =
        request.failed ? FAIL_MEMORY(error) : channel_write(channel, buffer_text(&request), error);
    buffer_free(&request);
    return sent;
}

static bool await_verdict(struct channel *channel, struct inbox *inbox, int64_t deadline_ms,
                          struct error *error)
{
    enum frame_state state;
    for (bool open = true;
         (state = inbox_take_reply(inbox, channel, error)) == FRAME_PARTIAL && open;)
        open = channel_read(channel, clock_ms_until(deadline_ms), error);
    if (state != FRAME_WHOLE)
        return false;
    struct text reason = reply_text(inbox->refusal, "message");
    return inbox->result || FAIL(error, ERROR_UNAUTHENTICATED, "learnd refused the token: %.*s",
                                 (int)reason.size, reason.bytes);
}

/* Nothing follows the token until it is accepted, so no request fails for want of it. */
static bool authenticate(const char *token, struct channel *channel, struct inbox *inbox,
                         int64_t deadline_ms, struct error *error)
{
    if (send_token(token, channel, error))
        return await_verdict(channel, inbox, deadline_ms, error);
    inbox_find_last_words(inbox, channel, error);
    return false;
}

bool login_open(const struct login *login, struct channel *channel, struct inbox *inbox,
                int wait_ms, struct error *error)
{
    struct addresses found;
    channel_close(channel);
    frame_reset(&inbox->frame);
    if (!address_resolve(login->address, &found, error) ||
        !(channel->tls || check_privacy(login, &found, error)))
        return false;
    if (!channel_open(channel, &found, wait_ms, error)) {
        error_prefix(error, "cannot reach learnd at %s", QUOTE(text_of(login->address)));
        return false;
    }
    int64_t deadline_ms = clock_ms() + wait_ms;
    if ((!channel->tls || channel_secure(channel, deadline_ms, error)) &&
        (!login->token || authenticate(login->token, channel, inbox, deadline_ms, error)))
        return true;
    channel_close(channel);
    frame_reset(&inbox->frame);
    return false;
}
