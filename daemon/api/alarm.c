#include "daemon/api/alarm.h"

#include "daemon/log.h"
#include "proto/clock.h"
#include "proto/pack.h"

void alarm_pack(struct alarm alarm, struct buffer *out)
{
    bool raised = alarm.shift != 0;
    pack_string(out, "raised");
    pack_bool(out, raised);
    pack_string(out, "since");
    if (raised)
        pack_integer(out, alarm.since);
    else
        pack_nil(out);
    pack_string(out, "shift");
    pack_number_or_nil(out, raised ? alarm.shift : NAN);
}

void alarm_write_event(struct audience *audience, const char *model, struct alarm alarm)
{
    alarm_pack(alarm, audience_begin(audience, EVENT_ALARM, model, clock_date_ms(), ALARM_FIELDS));
}

static void tell_followers(struct audience *audience, const char *model, struct alarm alarm)
{
    struct gathering gathering = audience_gather(audience, model, 0);
    if (gathering.events & EVENT_BIT(EVENT_ALARM))
        alarm_write_event(audience, model, alarm);
    for (struct follower *each = gathering.followers; each; each = each->also)
        if (each->events & EVENT_BIT(EVENT_ALARM) && !audience_tell(audience, each))
            each->missed++;
}

/* If memory runs out, the model's next sample tries again. */
void alarm_announce(struct service *service, const char *model, struct alarm alarm)
{
    struct alarms *alarms = &service->registry.alarms;
    struct text name = text_of(model);
    bool raised = alarm.shift != 0;
    struct raised *known = alarms_find(alarms, name);
    bool was_raised = known && known->alarm.shift != 0;
    if (known)
        known->alarm = alarm;
    if (!raised && alarm.since == 0) /* it no longer has one */
        alarms_remove(alarms, name);
    if (raised == was_raised || (raised && !known && !alarms_add(alarms, name, alarm)))
        return;
    if (raised)
        log_line(LOG_WARNING, "model %s: alarm: its target lies %.1f%% %s its reference",
                 QUOTE(name), 100 * fabs(alarm.shift), alarm.shift > 0 ? "above" : "below");
    else
        log_line(LOG_INFO, "model %s: its alarm is cleared", QUOTE(name));
    committer_await(&service->committer);
    tell_followers(&service->audience, model, alarm);
}
