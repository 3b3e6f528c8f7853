/* A request stays in the outbox until its reply is handed out. When the daemon hangs up, the
 * replies that did arrive are handed out first; then the link reconnects and sends the rest again,
 * if all of it is safe to repeat. Silence, nonsense and a stated refusal are not tried again. */
#include "client/lib/link.h"

#include "client/lib/reply.h"
#include "proto/pack.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MS = 60000 };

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

static bool wants_tls(const struct learnd_options *options)
{
    return options->tls || options->tls_ca || options->tls_certificate || options->tls_key;
}

static bool open_link(struct learnd_link *link, const struct learnd_options *options,
                      struct error *error)
{
    struct channel *channel = &link->channel;
    channel->socket = -1;
    channel->timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    msgpack_packer_init(&link->packer, &link->request, pack_write);
    if (!login_init(&link->login, options, error))
        return false;
    if (wants_tls(options) && !(channel->tls = tls_new(options, link->login.address, error)))
        return false;
    return login_open(&link->login, channel, &link->inbox, channel->timeout_ms, error);
}

struct learnd_link *learnd_connect_with(const struct learnd_options *options,
                                        struct learnd_error *error)
{
    struct error cause;
    struct learnd_link *link = calloc(1, sizeof *link);
    if (!link || !msgpack_zone_init(&link->inbox.zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        error_set_memory(&cause);
        free(link);
    } else if (!open_link(link, options, &cause)) {
        learnd_close(link);
    } else {
        return link;
    }
    link_report(&cause, error);
    return NULL;
}

struct learnd_link *learnd_connect(const char *address, int timeout_ms, struct learnd_error *error)
{
    struct learnd_options options = {.address = address, .timeout_ms = timeout_ms};
    return learnd_connect_with(&options, error);
}

void learnd_close(struct learnd_link *link)
{
    if (!link)
        return;
    channel_close(&link->channel);
    tls_free(link->channel.tls);
    login_free(&link->login);
    outbox_clear(&link->outbox);
    numbering_free(&link->numbering);
    buffer_free(&link->request);
    msgpack_zone_destroy(&link->inbox.zone);
    free(link);
}

void learnd_on_reconnect(struct learnd_link *link, learnd_notice notice, void *context)
{
    link->redial.notice = notice;
    link->redial.context = context;
}

static void note_channel_failure(struct learnd_link *link)
{
    bool refused = inbox_find_last_words(&link->inbox, &link->channel, &link->breakage);
    bool mendable = link->channel.hung_up && !refused && link->outbox.unrepeatable == 0;
    link->state = mendable ? LINK_LOST : LINK_BROKEN;
    if (link->outbox.unrepeatable > 0 && !refused && link->breakage.code == ERROR_CONNECTION)
        error_prefix(&link->breakage, "the request may or may not have taken effect");
}

static void transmit(struct learnd_link *link, const struct letter *letter)
{
    if (link->state == LINK_UP &&
        !(channel_write(&link->channel, buffer_text(&letter->head), &link->breakage) &&
          channel_write(&link->channel, letter->tail, &link->breakage)))
        note_channel_failure(link);
}

/* A refused token or certificate would be refused again. */
static bool may_pass(const struct error *cause)
{
    return cause->code == ERROR_CONNECTION || cause->code == ERROR_BAD_ADDRESS;
}

static bool reconnect(struct learnd_link *link)
{
    struct redial *plan = &link->redial;
    struct error *cause = &link->breakage;
    redial_begin_outage(plan, link->channel.timeout_ms, cause->message);
    for (int left_ms; (left_ms = redial_pause(plan)) > 0;) {
        if (login_open(&link->login, &link->channel, &link->inbox, left_ms, cause))
            return true;
        if (!may_pass(cause))
            return false;
    }
    cause->code = ERROR_CONNECTION;
    error_prefix(cause, "the connection was lost, and did not come back in %g s",
                 link->channel.timeout_ms / 1e3);
    return false;
}

static void reconnect_and_resend(struct learnd_link *link)
{
    link->state = reconnect(link) ? LINK_UP : LINK_BROKEN;
    for (struct letter *letter = link->outbox.first; letter; letter = letter->next) {
        letter->resent = true;
        transmit(link, letter);
    }
}

bool link_revive(struct learnd_link *link, struct learnd_error *error)
{
    struct channel *channel = &link->channel;
    if (link->state == LINK_UP && !channel_is_stale(channel, &link->breakage))
        return true;
    outbox_clear(&link->outbox);
    redial_end_outage(&link->redial);
    bool up = login_open(&link->login, channel, &link->inbox, channel->timeout_ms, &link->breakage);
    link->state = up ? LINK_UP : LINK_BROKEN;
    return up || link_report(&link->breakage, error);
}

static bool is_safe_to_repeat(const char *method)
{
    static const char *const safe[] = {"predict", "status",  "create",    "ping",   "list",
                                       "explain", "weights", "snapshots", "export", "backup",
                                       "set",     "alarms",  "pause",     "resume"};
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
    outbox_pack_head(&link->request, link->next_id, method);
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
        enum frame_state state = inbox_take_reply(&link->inbox, &link->channel, &link->breakage);
        if (state == FRAME_WHOLE)
            return true;
        if (state == FRAME_BROKEN || link->state == LINK_BROKEN)
            return false;
        if (link->state == LINK_LOST)
            reconnect_and_resend(link);
        else if (!channel_read(&link->channel, link->channel.timeout_ms, &link->breakage))
            note_channel_failure(link);
    }
}

static bool match_reply(struct learnd_link *link, struct learnd_reply *reply)
{
    reply->id = link->inbox.id;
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
    reply->result = link->inbox.result;
    if (!reply->result)
        link_report_map(link->inbox.refusal, &reply->error);
    return true;
}

const msgpack_object *link_call(struct learnd_link *link, struct text tail,
                                struct learnd_error *error)
{
    struct learnd_reply reply;
    link->refused_a_copy = false;
    if (link->outbox.first && link->state != LINK_BROKEN) {
        report_misuse("earlier requests await their replies; call learnd_receive first", error);
        return NULL;
    }
    if (!send_request(link, tail, error) || !learnd_receive(link, &reply, error))
        return NULL;
    link->refused_a_copy = reply.resent && !reply.result;
    if (!reply.result)
        *error = reply.error;
    return reply.result;
}

const struct msgpack_object *learnd_call(struct learnd_link *link, struct learnd_error *error)
{
    return link_call(link, (struct text){0}, error);
}
