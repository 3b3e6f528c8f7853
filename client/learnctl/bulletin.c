#include "client/learnctl/bulletin.h"

#include "client/learnctl/times.h"
#include "client/lib/reply.h"

#include <math.h>

enum { KIND_WIDTH = sizeof "prediction", VALUE_DIGITS = 6, ERROR_DIGITS = 4 };

static void print_if_given(const struct learnd_event *event, const char *key, const char *lead)
{
    const msgpack_object *value = value_find(event->fields, key);
    if (!value)
        return;
    fputs(lead, stdout);
    show_value(stdout, value);
}

static void print_prediction(const struct learnd_event *event)
{
    const struct learnd_prediction *said = &event->prediction;
    if (said->y.type == LEARND_MISSING)
        fputs(" predicted nothing yet", stdout);
    else
        print_if_given(event, "y", " predicted ");
    if (!isnan(said->low))
        printf(" (%s to %s)", NUMBER(said->low, VALUE_DIGITS), NUMBER(said->high, VALUE_DIGITS));
    if (!isnan(said->probability))
        printf(" (%.0f%%)", 100 * said->probability);
    print_if_given(event, "id", " for ");
    print_if_given(event, "label", ", was ");
    if (!isnan(said->novelty))
        printf("; novelty %.2f", said->novelty);
    if (!isnan(event->surprise))
        printf("; surprise %.2f", event->surprise);
}

static void print_other_fields(const struct learnd_event *event)
{
    msgpack_object_map fields = reply_entries(event->fields);
    for (const msgpack_object_kv *field = fields.ptr; fields.size-- > 0; field++) {
        struct text key =
            field->key.type == MSGPACK_OBJECT_STR ? value_text(&field->key) : text_of("?");
        if (text_is(key, "event") || text_is(key, "model") || text_is(key, "time"))
            continue;
        putchar(' ');
        show_text(stdout, key);
        putchar('=');
        show_value(stdout, &field->val);
    }
}

static void print_news(const struct learnd_event *event)
{
    switch (event->kind) {
    case LEARND_PREDICTION:
    case LEARND_ANOMALY:
        print_prediction(event);
        break;
    case LEARND_DRIFT:
        printf(" the mean error rose from %s to %s at sample %s",
               NUMBER(event->error_before, ERROR_DIGITS), NUMBER(event->error_after, ERROR_DIGITS),
               COUNT(event->seen));
        break;
    case LEARND_ALARM:
        if (isnan(event->shift))
            fputs(" cleared", stdout);
        else
            printf(" the target lies %+.1f%% from its reference", 100 * event->shift);
        break;
    case LEARND_MISSED:
        printf(" %s sample%s went by too fast to be shown", COUNT(event->missed),
               PLURAL(event->missed));
        break;
    default:
        print_other_fields(event);
    }
}

void bulletin_print(const struct learnd_event *event)
{
    msgpack_object kind = reply_value(event->fields, "event");
    printf("%s  ", DATE(event->time_ms));
    show_padded(&kind, KIND_WIDTH);
    if (*event->model) {
        print_if_given(event, "model", " ");
        putchar(':');
    }
    print_news(event);
    putchar('\n');
}
