#include "client/lib/inbox.h"

#include "client/lib/reply.h"

enum { REPLY_KIND, REPLY_ID, REPLY_ERROR, REPLY_RESULT, REPLY_SLOTS };
enum { NOTIFICATION_KIND, NOTIFICATION_METHOD, NOTIFICATION_PARAMS, NOTIFICATION_SLOTS };

/* The reply with most values holds a class and a number for each weight. Bytes need no limit of
 * their own, since only those that have arrived take memory. */
#define REPLY_LIMITS ((struct frame_limits){SIZE_MAX / 2, 8 * (size_t)LIMIT_WEIGHTS})

static bool has_shape(const msgpack_object *message, enum rpc_kind kind, uint32_t slots)
{
    if (message->type != MSGPACK_OBJECT_ARRAY || message->via.array.size != slots)
        return false;
    const msgpack_object *first = message->via.array.ptr;
    return first->type == MSGPACK_OBJECT_POSITIVE_INTEGER && first->via.u64 == kind;
}

/* NULL unless the message is a notification of one value. */
static const msgpack_object *event_in(const msgpack_object *message)
{
    if (!has_shape(message, RPC_NOTIFICATION, NOTIFICATION_SLOTS))
        return NULL;
    const msgpack_object *params = &message->via.array.ptr[NOTIFICATION_PARAMS];
    bool single = params->type == MSGPACK_OBJECT_ARRAY && params->via.array.size == 1;
    return single ? params->via.array.ptr : NULL;
}

/* An error that answers no request is the daemon's reason for hanging up. */
static bool open_reply(struct inbox *inbox, const msgpack_object *message, struct error *error)
{
    if (!has_shape(message, RPC_REPLY, REPLY_SLOTS))
        return FAIL(error, ERROR_CONNECTION,
                    "the reply is not MessagePack-RPC; is that learnd? If so, it may want TLS");
    const msgpack_object *slots = message->via.array.ptr;
    if (slots[REPLY_ID].type != MSGPACK_OBJECT_POSITIVE_INTEGER) {
        struct text reason = reply_text(&slots[REPLY_ERROR], "message");
        return FAIL(error, ERROR_CONNECTION, "learnd closed the connection: %.*s", (int)reason.size,
                    reason.bytes);
    }
    bool refused = slots[REPLY_ERROR].type != MSGPACK_OBJECT_NIL;
    inbox->id = (uint32_t)slots[REPLY_ID].via.u64;
    inbox->result = refused ? NULL : &slots[REPLY_RESULT];
    inbox->refusal = refused ? &slots[REPLY_ERROR] : NULL;
    return true;
}

/* Decodes the first message in `input`, if it is whole, and steps past it. */
static enum frame_state decode(struct inbox *inbox, struct frame *frame, struct text *input,
                               struct error *error)
{
    msgpack_object message;
    enum frame_state state = frame_scan(frame, *input, REPLY_LIMITS, error);
    if (state == FRAME_PARTIAL)
        return state;
    frame_reset(frame);
    if (state == FRAME_WHOLE && frame_decode(input, &inbox->zone, &message, error)) {
        inbox->event = event_in(&message);
        return inbox->event || open_reply(inbox, &message, error) ? FRAME_WHOLE : FRAME_BROKEN;
    }
    error->code = ERROR_CONNECTION;
    error_prefix(error, "the reply cannot be read");
    return FRAME_BROKEN;
}

static enum frame_state take(struct inbox *inbox, struct channel *channel, bool event,
                             struct error *error)
{
    for (;;) {
        struct text input = channel_unread(channel), rest = input;
        enum frame_state state = decode(inbox, &inbox->frame, &rest, error);
        if (state != FRAME_WHOLE)
            return state;
        channel->taken += input.size - rest.size;
        if ((inbox->event != NULL) == event)
            return state;
    }
}

enum frame_state inbox_take_reply(struct inbox *inbox, struct channel *channel, struct error *error)
{
    return take(inbox, channel, false, error);
}

enum frame_state inbox_take_event(struct inbox *inbox, struct channel *channel, struct error *error)
{
    return take(inbox, channel, true, error);
}

bool inbox_find_last_words(struct inbox *inbox, const struct channel *channel, struct error *error)
{
    struct text input = channel_unread(channel);
    struct frame frame = {0};
    enum frame_state state;
    do
        state = decode(inbox, &frame, &input, error);
    while (state == FRAME_WHOLE);
    return state == FRAME_BROKEN;
}
