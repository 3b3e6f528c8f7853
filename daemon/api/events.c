#include "daemon/api/events.h"

#include "daemon/api/answer.h"
#include "daemon/log.h"
#include "proto/pack.h"

/* Until then nearly everything is new to a model. */
enum { FEWEST_FOR_ANOMALY = 100 };

struct gathering events_gather(const struct call *call, uint64_t samples)
{
    if (call->replaying || call->service->audience.count == 0)
        return (struct gathering){0};
    return audience_gather(&call->service->audience, call->entry->name, samples);
}

static bool is_late(const struct call *call)
{
    return call->arguments.values[ARGUMENT_ID] && !call->arguments.values[ARGUMENT_X];
}

/* Of a late label's prediction, only the value is at hand. */
static void write_sample(struct audience *audience, enum event event, const struct call *call,
                         const struct sample *sample, const struct prediction *prediction)
{
    const struct model *model = call->entry->model;
    const msgpack_object *id = call->arguments.values[ARGUMENT_ID];
    bool labelled = sample->label.type != MSGPACK_OBJECT_NIL;
    size_t fields = (is_late(call) ? 1 : answer_fields(model)) + (id ? 2 : 1) + (labelled ? 2 : 0);
    struct buffer *out =
        audience_begin(audience, event, call->entry->name, call_date(call), fields);
    if (is_late(call)) {
        pack_string(out, "y");
        answer_pack_value(model, prediction, out);
    } else {
        answer_pack(model, prediction, call->work, out);
    }
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    if (id) {
        pack_string(out, "id");
        pack_value(out, id);
    }
    if (labelled) {
        pack_string(out, "label");
        pack_value(out, &sample->label);
        pack_string(out, "surprise");
        pack_number(out, sample->surprise);
    }
}

static double oddness(const struct call *call, const struct sample *sample,
                      const struct prediction *prediction)
{
    if (prediction->steps < FEWEST_FOR_ANOMALY)
        return 0;
    return fmax(sample->surprise, is_late(call) ? 0 : prediction->novelty);
}

void events_of_sample(const struct gathering *gathering, const struct call *call,
                      const struct sample *sample, const struct prediction *prediction)
{
    static const enum event kinds[] = {EVENT_PREDICTION, EVENT_ANOMALY};
    for (size_t i = is_late(call); i < COUNT_OF(kinds); i++) {
        bool written = false, anomaly = kinds[i] == EVENT_ANOMALY;
        for (struct follower *each = gathering->followers; each; each = each->also) {
            if (!(each->events & EVENT_BIT(kinds[i])) ||
                (anomaly && !(oddness(call, sample, prediction) > each->threshold)))
                continue;
            if (!written)
                write_sample(gathering->audience, kinds[i], call, sample, prediction);
            written = true;
            /* A sample that was missed counts once. */
            if (!audience_tell(gathering->audience, each))
                each->missed +=
                    !anomaly || each->missed == 0 || !(each->events & EVENT_BIT(EVENT_PREDICTION));
        }
    }
}

void events_of_drift(const struct gathering *gathering, const struct call *call)
{
    const struct drift_event *drift = drift_recent(&call->entry->model->state.drift, 0);
    call->service->tally.drifts++;
    log_line(LOG_INFO, "model %s: drift at sample %ju: the mean error rose from %.3g to %.3g",
             QUOTE(text_of(call->entry->name)), (uintmax_t)drift->seen, drift->before,
             drift->after);
    if (!(gathering->events & EVENT_BIT(EVENT_DRIFT)))
        return;
    struct buffer *out = audience_begin(gathering->audience, EVENT_DRIFT, call->entry->name,
                                        call_date(call), ANSWER_DRIFT_FIELDS);
    answer_pack_drift(drift, out);
    for (struct follower *each = gathering->followers; each; each = each->also)
        if (each->events & EVENT_BIT(EVENT_DRIFT) && !audience_tell(gathering->audience, each))
            each->missed += each->missed == 0 || !(each->events & EVENTS_OF_SAMPLES);
}
