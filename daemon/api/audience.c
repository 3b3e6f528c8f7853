#include "daemon/api/audience.h"

#include "daemon/models/names.h"
#include "proto/clock.h"
#include "proto/pack.h"

#include <utlist.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *const event_names[EVENTS] = {"prediction", "drift", "anomaly", "alarm"};

static struct follower **row_for(struct audience *audience, struct text model)
{
    return name_is_template(model)
               ? &audience->of_prefixes
               : &audience->of_names[XXH3_64bits(model.bytes, model.size) % AUDIENCE_ROWS];
}

void audience_join(struct audience *audience, struct follower *follower)
{
    if (follower->prev)
        return;
    DL_APPEND(*row_for(audience, text_of(follower->model)), follower);
    audience->count++;
}

void audience_leave(struct audience *audience, struct follower *follower)
{
    if (!follower->prev)
        return;
    DL_DELETE(*row_for(audience, text_of(follower->model)), follower);
    follower->prev = follower->next = NULL;
    follower->missed = 0;
    if (--audience->count == 0)
        buffer_free(&audience->event);
}

void audience_catch_up(struct follower *follower)
{
    if (follower->missed == 0 || !follower->has_room(follower))
        return;
    struct buffer notice = {0};
    pack_map(&notice, 3);
    pack_string(&notice, "event");
    pack_string(&notice, "missed");
    pack_string(&notice, "time");
    pack_count(&notice, (uint64_t)clock_date_ms());
    pack_string(&notice, "count");
    pack_count(&notice, follower->missed);
    if (!notice.failed) {
        follower->missed = 0;
        follower->hear(follower, buffer_text(&notice));
    }
    buffer_free(&notice);
}

static bool follows(const struct follower *follower, struct text model)
{
    struct text wanted = text_of(follower->model);
    if (name_is_template(wanted) && --wanted.size < model.size)
        model.size = wanted.size;
    return text_equal(wanted, model);
}

static void gather_row(struct follower *row, struct text model, uint64_t samples,
                       struct gathering *gathering)
{
    for (struct follower *follower = row; follower; follower = follower->next) {
        if (!follows(follower, model))
            continue;
        if (samples > 0 && follower->events & EVENTS_OF_SAMPLES && !follower->has_room(follower)) {
            follower->missed += samples;
            continue;
        }
        gathering->events |= follower->events;
        LL_PREPEND2(gathering->followers, follower, also);
    }
}

struct gathering audience_gather(struct audience *audience, const char *model, uint64_t samples)
{
    struct gathering gathering = {audience, NULL, 0};
    if (audience->count > 0) {
        gather_row(*row_for(audience, text_of(model)), text_of(model), samples, &gathering);
        gather_row(audience->of_prefixes, text_of(model), samples, &gathering);
    }
    return gathering;
}

struct buffer *audience_begin(struct audience *audience, enum event event, const char *model,
                              int64_t time, size_t fields)
{
    struct buffer *out = &audience->event;
    buffer_truncate(out, 0);
    pack_map(out, 3 + fields);
    pack_string(out, "event");
    pack_string(out, event_names[event]);
    pack_string(out, "model");
    pack_string(out, model);
    pack_string(out, "time");
    pack_integer(out, time);
    return out;
}

bool audience_tell(struct audience *audience, struct follower *follower)
{
    audience_catch_up(follower);
    if (audience->event.failed || !follower->has_room(follower))
        return false;
    follower->hear(follower, buffer_text(&audience->event));
    return true;
}
