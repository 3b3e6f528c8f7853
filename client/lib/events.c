#include "client/lib/events.h"

#include "client/lib/reply.h"
#include "client/lib/values.h"
#include "proto/clock.h"

/* In the order of their bits. */
static const char *const kind_words[] = {"prediction", "drift", "anomaly", "alarm", "missed"};

enum { ALL_ASKED_FOR = LEARND_PREDICTION | LEARND_DRIFT | LEARND_ANOMALY | LEARND_ALARM };

static void pack_kinds(struct buffer *out, unsigned kinds)
{
    pack_array(out, (size_t)__builtin_popcount(kinds));
    for (size_t i = 0; i < COUNT_OF(kind_words); i++)
        if (kinds & 1U << i)
            pack_string(out, kind_words[i]);
}

void events_pack_interest(struct buffer *out, const struct learnd_interest *interest)
{
    unsigned kinds = interest->events & ALL_ASKED_FOR;
    pack_map(out, 3);
    pack_string(out, "model");
    values_pack(out, learnd_text(interest->model));
    pack_string(out, "events");
    pack_kinds(out, kinds ? kinds : ALL_ASKED_FOR);
    pack_string(out, "threshold");
    values_pack(out,
                interest->threshold != 0 ? learnd_number(interest->threshold) : learnd_missing());
}

struct learnd_event events_local(enum learnd_event_kind kind)
{
    return (struct learnd_event){
        .kind = kind,
        .model = "",
        .time_ms = clock_date_ms(),
        .prediction = {.low = NAN, .high = NAN, .probability = NAN, .novelty = NAN},
        .surprise = NAN,
        .error_before = NAN,
        .error_after = NAN,
        .shift = NAN,
        .cause = "",
    };
}

static enum learnd_event_kind kind_of(struct text word)
{
    for (size_t i = 0; i < COUNT_OF(kind_words); i++)
        if (text_is(word, kind_words[i]))
            return (enum learnd_event_kind)(1U << i);
    return LEARND_OTHER_EVENT;
}

bool events_unpack(const msgpack_object *fields, msgpack_zone *zone, struct learnd_event *event)
{
    msgpack_object label = reply_value(fields, "label"), id = reply_value(fields, "id");
    *event = (struct learnd_event){
        .kind = kind_of(reply_text(fields, "event")),
        .time_ms = (int64_t)(reply_count(fields, "time") & INT64_MAX),
        .seen = reply_count(fields, "seen"),
        .surprise = reply_number(fields, "surprise"),
        .error_before = reply_number(fields, "error_before"),
        .error_after = reply_number(fields, "error_after"),
        .shift = reply_number(fields, "shift"),
        .missed = reply_count(fields, "count"),
        .cause = "",
        .fields = fields,
    };
    return values_unpack_text(reply_text(fields, "model"), zone, &event->model) &&
           values_unpack_prediction(fields, zone, &event->prediction) &&
           values_unpack(&label, zone, &event->label) && values_unpack(&id, zone, &event->id);
}
