#include "daemon/mqtt/inbox.h"

#include "daemon/log.h"

#include <utlist.h>

enum { TURN_NS = 1000000, JSON_BYTE_NS = 20 };

struct letter {
    struct letter *prev, *next;
    size_t size; /* of all of it */
    struct text json;
    char topic[];
};

void inbox_init(struct inbox *inbox, struct service *service, struct publisher *publisher,
                void (*wake)(struct turn *turn))
{
    static const struct grant grant = {RIGHT_LEARN, ""};
    *inbox = (struct inbox){.publisher = publisher, .delivery.wants_predictions = publisher};
    call_init(&inbox->call, service, wake);
    inbox->call.grant = &grant;
}

bool inbox_add(struct inbox *inbox, const char *topic, struct text json)
{
    if (json.size > PAYLOAD_MOST_BYTES)
        json.size = PAYLOAD_MOST_BYTES + 1; /* enough to be refused */
    size_t size = sizeof(struct letter) + strlen(topic) + 1 + json.size;
    struct letter *letter = heap_new(size);
    if (!letter)
        return false;
    letter->size = size;
    letter->json.size = json.size;
    letter->json.bytes = memcpy(stpcpy(letter->topic, topic) + 1, json.bytes, json.size);
    DL_APPEND(inbox->letters, letter);
    inbox->bytes += size;
    return true;
}

static void discard_first(struct inbox *inbox)
{
    struct letter *letter = inbox->letters;
    DL_DELETE(inbox->letters, letter);
    inbox->bytes -= letter->size;
    heap_free(letter);
}

static enum inbox_state skip(const struct inbox *inbox, const struct error *error)
{
    log_kind(error_word(error->code), LOG_WARNING, "skipped a record on the topic %s: %s",
             QUOTE(text_of(inbox->letters->topic)), error->message);
    return INBOX_BUSY;
}

static enum inbox_state hold_up(struct inbox *inbox, const struct error *error)
{
    if (!inbox->held_up)
        log_line(LOG_WARNING, "MQTT messages wait, behind one on the topic %s: %s",
                 QUOTE(text_of(inbox->letters->topic)), error->message);
    inbox->held_up = true;
    return INBOX_STUCK;
}

static enum inbox_state open_message(struct inbox *inbox)
{
    const struct letter *letter = inbox->letters;
    struct error error;
    inbox->spoilt = !payload_read(&inbox->payload, letter->topic, letter->json, &error);
    if (inbox->spoilt && error.code == ERROR_OUT_OF_MEMORY)
        return hold_up(inbox, &error);
    inbox->stage = STAGE_RECORD;
    return inbox->spoilt ? skip(inbox, &error) : INBOX_BUSY;
}

static enum inbox_state close_message(struct inbox *inbox)
{
    inbox->call.service->tally.bad_messages += inbox->spoilt;
    inbox->held_up = false;
    inbox->stage = STAGE_MESSAGE;
    discard_first(inbox);
    return INBOX_BUSY;
}

static enum inbox_state open_record(struct inbox *inbox)
{
    struct flat_record record;
    struct error error;
    if (!payload_next(&inbox->payload, &record, &error)) {
        if (error.code == ERROR_OUT_OF_MEMORY)
            return hold_up(inbox, &error);
        inbox->spoilt = true;
        return skip(inbox, &error);
    }
    delivery_begin(&inbox->delivery, &record);
    inbox->taken = false;
    inbox->stage = STAGE_MODEL;
    return INBOX_BUSY;
}

static enum inbox_state after_failure(struct inbox *inbox)
{
    if (!delivery_should_repeat(&inbox->call))
        return skip(inbox, &inbox->call.error);
    delivery_repeat(&inbox->delivery);
    return hold_up(inbox, &inbox->call.error);
}

static enum inbox_state begin_call(struct inbox *inbox)
{
    enum delivery_step step = delivery_next(&inbox->delivery, &inbox->call);
    if (step == DELIVERY_REFUSED)
        return after_failure(inbox);
    inbox->spoilt |= step == DELIVERY_OVER && !inbox->taken;
    inbox->stage = step == DELIVERY_OVER ? STAGE_RECORD : STAGE_CALL;
    return INBOX_BUSY;
}

/* A duplicate waits for a commit too, since its original may not be on disk yet. */
static enum inbox_state run_call(struct inbox *inbox, uint64_t *effort)
{
    struct call *call = &inbox->call;
    enum progress progress = call_run(call);
    *effort += call->effort;
    if (progress == CALL_WAITING || progress == CALL_SLICED)
        return progress == CALL_WAITING ? INBOX_WAITING : INBOX_BUSY;
    inbox->stage = STAGE_MODEL;
    if (progress == CALL_FAILED)
        return after_failure(inbox);
    inbox->taken = true;
    inbox->commit = call->service->committer.started + 1;
    if (inbox->publisher && !call->result.failed)
        publisher_predict(inbox->publisher, buffer_text(&call->result));
    return INBOX_BUSY;
}

static enum inbox_state step(struct inbox *inbox, uint64_t *effort)
{
    switch (inbox->stage) {
    case STAGE_MESSAGE:
        *effort += inbox->letters->size * JSON_BYTE_NS;
        return open_message(inbox);
    case STAGE_RECORD:
        return payload_has_more(&inbox->payload) ? open_record(inbox) : close_message(inbox);
    case STAGE_MODEL:
        return begin_call(inbox);
    default:
        return run_call(inbox, effort);
    }
}

enum inbox_state inbox_work(struct inbox *inbox)
{
    enum inbox_state state = INBOX_BUSY;
    for (uint64_t effort = 0; inbox->letters && state == INBOX_BUSY && effort < TURN_NS;)
        state = step(inbox, &effort);
    return inbox->letters ? state : INBOX_EMPTY;
}

void inbox_free(struct inbox *inbox)
{
    while (inbox->letters)
        discard_first(inbox);
    call_free(&inbox->call);
    delivery_free(&inbox->delivery);
    payload_free(&inbox->payload);
}
