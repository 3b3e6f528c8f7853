/* A request stays in the outbox until its reply is handed out. When the daemon hangs up, the
 * replies that did arrive are handed out first; then the link reconnects and sends the rest again,
 * if all of it is safe to repeat. Silence, nonsense and a stated refusal are not tried again. */
#include "client/lib/link.h"

#include "client/lib/reply.h"
#include "proto/pack.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MS = 60000 };
enum { REPLY_KIND, REPLY_ID, REPLY_ERROR, REPLY_RESULT, REPLY_SLOTS };

/* The reply with most values holds a class and a number for each weight. Bytes need no limit of
 * their own, since only those that have arrived take memory. */
#define REPLY_LIMITS ((struct frame_limits){SIZE_MAX / 2, 8 * (size_t)LIMIT_WEIGHTS})

static bool report(struct text code, struct text message, struct learnd_error *error)
{
    snprintf(error->code, sizeof error->code, "%.*s", (int)code.size, code.bytes);
    snprintf(error->message, sizeof error->message, "%.*s", (int)message.size, message.bytes);
    return false;
}

bool link_report(const struct error *cause, struct learnd_error *error)
{
    return report(text_of(error_word(cause->code)), text_of(cause->message), error);
}

bool link_report_map(const msgpack_object *code_and_message, struct learnd_error *error)
{
    return report(reply_text(code_and_message, "code"), reply_text(code_and_message, "message"),
                  error);
}

static bool report_misuse(const char *message, struct learnd_error *error)
{
    return report(text_of(error_word(ERROR_BAD_REQUEST)), text_of(message), error);
}

static bool open_link(struct learnd_link *link, const char *address, int timeout_ms,
                      struct error *error)
{
    link->channel = (struct channel){.socket = -1, .timeout_ms = timeout_ms};
    link->redial.address = strdup(address);
    msgpack_packer_init(&link->packer, &link->request, pack_write);
    return link->redial.address ? channel_open(&link->channel, address, timeout_ms, error)
                                : FAIL_MEMORY(error);
}

struct learnd_link *learnd_connect(const char *address, int timeout_ms, struct learnd_error *error)
{
    struct error cause;
    struct learnd_link *link = calloc(1, sizeof *link);
    if (!link || !msgpack_zone_init(&link->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        error_set_memory(&cause);
        free(link);
    } else if (!open_link(link, address ? address : LEARND_DEFAULT_ADDRESS,
                          timeout_ms > 0 ? timeout_ms : DEFAULT_TIMEOUT_MS, &cause)) {
        learnd_close(link);
    } else {
        return link;
    }
    link_report(&cause, error);
    return NULL;
}

void learnd_close(struct learnd_link *link)
{
    if (!link)
        return;
    channel_close(&link->channel);
    outbox_clear(&link->outbox);
    numbering_reset(&link->numbering);
    buffer_free(&link->request);
    msgpack_zone_destroy(&link->zone);
    free(link->redial.address);
    free(link);
}

void learnd_on_reconnect(struct learnd_link *link, learnd_notice notice, void *context)
{
    link->redial.notice = notice;
    link->redial.context = context;
}

static bool is_reply(const msgpack_object *message)
{
    if (message->type != MSGPACK_OBJECT_ARRAY || message->via.array.size != REPLY_SLOTS)
        return false;
    const msgpack_object *slots = message->via.array.ptr;
    return slots[REPLY_KIND].type == MSGPACK_OBJECT_POSITIVE_INTEGER &&
           slots[REPLY_KIND].via.u64 == RPC_REPLY;
}

/* Decodes the first reply in `input`, if it is whole, and steps past it. An error that answers no
 * request is the daemon's reason for hanging up, and breaks the link as nonsense does. */
static enum frame_state decode(struct learnd_link *link, struct frame *frame, struct text *input)
{
    struct error *cause = &link->breakage;
    enum frame_state state = frame_scan(frame, *input, REPLY_LIMITS, cause);
    if (state == FRAME_PARTIAL)
        return state;
    frame_reset(frame);
    if (state == FRAME_BROKEN || !frame_decode(input, &link->zone, &link->reply, cause)) {
        cause->code = ERROR_CONNECTION;
        error_prefix(cause, "the reply cannot be read");
    } else if (!is_reply(&link->reply)) {
        error_set(cause, ERROR_CONNECTION, "the reply is not MessagePack-RPC; is that learnd?");
    } else if (link->reply.via.array.ptr[REPLY_ID].type != MSGPACK_OBJECT_POSITIVE_INTEGER) {
        struct text reason = reply_text(&link->reply.via.array.ptr[REPLY_ERROR], "message");
        error_set(cause, ERROR_CONNECTION, "learnd closed the connection: %.*s", (int)reason.size,
                  reason.bytes);
    } else {
        return FRAME_WHOLE;
    }
    return FRAME_BROKEN;
}

/* Looks for the daemon's reason among the replies, which stay for learnd_receive. */
static bool find_last_words(struct learnd_link *link)
{
    struct text input = channel_unread(&link->channel);
    struct frame frame = {0};
    enum frame_state state;
    do
        state = decode(link, &frame, &input);
    while (state == FRAME_WHOLE);
    return state == FRAME_BROKEN;
}

static void note_channel_failure(struct learnd_link *link)
{
    bool refused = find_last_words(link);
    bool mendable = link->channel.hung_up && !refused && link->outbox.unrepeatable == 0;
    link->state = mendable ? LINK_LOST : LINK_BROKEN;
}

static void transmit(struct learnd_link *link, const struct letter *letter)
{
    if (link->state == LINK_UP &&
        !(channel_write(&link->channel, buffer_text(&letter->head), &link->breakage) &&
          channel_write(&link->channel, letter->tail, &link->breakage)))
        note_channel_failure(link);
}

static void reconnect_and_resend(struct learnd_link *link)
{
    frame_reset(&link->frame);
    link->state = redial(&link->redial, &link->channel, &link->breakage) ? LINK_UP : LINK_BROKEN;
    for (struct letter *letter = link->outbox.first; letter; letter = letter->next) {
        letter->resent = true;
        transmit(link, letter);
    }
}

static bool is_safe_to_repeat(const char *method)
{
    static const char *const safe[] = {"predict", "status",  "create", "ping",
                                       "list",    "explain", "weights"};
    for (size_t i = 0; i < COUNT_OF(safe); i++)
        if (strcmp(method, safe[i]) == 0)
            return true;
    return false;
}

void learnd_allow_resend(struct learnd_link *link)
{
    link->repeatable = true;
}

struct msgpack_packer *learnd_begin(struct learnd_link *link, const char *method)
{
    link->repeatable = is_safe_to_repeat(method);
    buffer_truncate(&link->request, 0);
    pack_array(&link->request, 4);
    pack_count(&link->request, RPC_REQUEST);
    pack_count(&link->request, link->next_id);
    pack_string(&link->request, method);
    pack_array(&link->request, 1);
    return &link->packer;
}

/* A miscounted map or an oversized message would cost the connection, so neither is sent. */
static bool check_request(const struct buffer *request, size_t tail_size, struct error *error)
{
    struct frame frame = {0};
    if (request->failed)
        return FAIL_MEMORY(error);
    enum frame_state state = frame_scan(&frame, buffer_text(request), FRAME_REQUEST_LIMITS, error);
    if (state == FRAME_BROKEN)
        return false;
    return ((state == FRAME_WHOLE || tail_size > 0) && frame.size == request->size + tail_size) ||
           FAIL(error, ERROR_BAD_REQUEST, "a request is learnd_begin, then exactly one whole map");
}

/* A request that gets one chance is not spent on a connection that died while it lay idle. */
static void prepare_to_send(struct learnd_link *link)
{
    if (link->state == LINK_BROKEN) {
        outbox_clear(&link->outbox);
        redial_end_outage(&link->redial);
    }
    if (link->outbox.first) {
        if (link->state == LINK_LOST && !link->repeatable)
            link->state = LINK_BROKEN;
    } else if (link->state != LINK_UP ||
               (!link->repeatable && channel_is_stale(&link->channel, &link->breakage))) {
        reconnect_and_resend(link);
    }
}

/* On a lost link the request only joins the outbox, and goes out with the rest. */
static bool send_request(struct learnd_link *link, struct text tail, struct learnd_error *error)
{
    struct error cause;
    if (!check_request(&link->request, tail.size, &cause))
        return link_report(&cause, error);
    prepare_to_send(link);
    struct letter *letter =
        outbox_add(&link->outbox, link->next_id++, link->repeatable, &link->request, tail);
    if (!letter) {
        error_set_memory(&cause);
        return link_report(&cause, error);
    }
    transmit(link, letter);
    return link->state != LINK_BROKEN || link_report(&link->breakage, error);
}

bool learnd_send(struct learnd_link *link, uint32_t *id, struct learnd_error *error)
{
    *id = link->next_id;
    return send_request(link, (struct text){0}, error);
}

/* Replies that arrived before the link broke are still handed out. */
static bool await_reply(struct learnd_link *link)
{
    for (;;) {
        struct text input = channel_unread(&link->channel), rest = input;
        enum frame_state state = decode(link, &link->frame, &rest);
        if (state == FRAME_WHOLE) {
            link->channel.taken += input.size - rest.size;
            return true;
        }
        if (state == FRAME_BROKEN || link->state == LINK_BROKEN)
            return false;
        if (link->state == LINK_LOST)
            reconnect_and_resend(link);
        else if (!channel_read(&link->channel, &link->breakage))
            note_channel_failure(link);
    }
}

static bool match_reply(struct learnd_link *link, struct learnd_reply *reply)
{
    reply->id = (uint32_t)link->reply.via.array.ptr[REPLY_ID].via.u64;
    return outbox_remove(&link->outbox, reply->id, &reply->resent) ||
           FAIL(&link->breakage, ERROR_CONNECTION, "learnd answered a request that was not made");
}

bool learnd_receive(struct learnd_link *link, struct learnd_reply *reply,
                    struct learnd_error *error)
{
    if (!link->outbox.first)
        return report_misuse("no request is awaiting its reply", error);
    if (!await_reply(link) || !match_reply(link, reply)) {
        link->state = LINK_BROKEN;
        return link_report(&link->breakage, error);
    }
    redial_end_outage(&link->redial);
    const msgpack_object *slots = link->reply.via.array.ptr;
    reply->result = slots[REPLY_ERROR].type == MSGPACK_OBJECT_NIL ? &slots[REPLY_RESULT] : NULL;
    if (!reply->result)
        link_report_map(&slots[REPLY_ERROR], &reply->error);
    return true;
}

const msgpack_object *link_call(struct learnd_link *link, struct text tail,
                                struct learnd_error *error)
{
    struct learnd_reply reply;
    link->in_doubt = false;
    if (link->outbox.first && link->state != LINK_BROKEN) {
        report_misuse("earlier requests await their replies; call learnd_receive first", error);
        return NULL;
    }
    bool answered = send_request(link, tail, error) && learnd_receive(link, &reply, error);
    link->in_doubt = answered ? reply.resent : link->state == LINK_BROKEN;
    if (!answered)
        return NULL;
    if (!reply.result)
        *error = reply.error;
    return reply.result;
}

uint64_t link_expected_seq(const struct learnd_link *link)
{
    return reply_count(&link->reply.via.array.ptr[REPLY_ERROR], "expected");
}

const struct msgpack_object *learnd_call(struct learnd_link *link, struct learnd_error *error)
{
    return link_call(link, (struct text){0}, error);
}
