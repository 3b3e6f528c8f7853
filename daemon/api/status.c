#include "daemon/api/status.h"

#include "daemon/api/answer.h"
#include "daemon/api/methods.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/measure.h"
#include "daemon/learn/report.h"
#include "proto/pack.h"
#include "proto/value.h"

static void pack_classes(const struct model *model, struct buffer *out)
{
    pack_string(out, "classes");
    pack_array(out, model->classes.count);
    for (uint32_t k = 0; k < model->classes.count; k++)
        classes_pack(&model->classes, k, out);
}

static void pack_drift(const struct drift *drift, struct buffer *out)
{
    uint64_t kept = drift->total < DRIFT_EVENTS_KEPT ? drift->total : DRIFT_EVENTS_KEPT;
    pack_string(out, "drift");
    pack_map(out, 2);
    pack_string(out, "count");
    pack_count(out, drift->total);
    pack_string(out, "events");
    pack_array(out, kept);
    while (kept-- > 0) {
        pack_map(out, ANSWER_DRIFT_FIELDS);
        answer_pack_drift(drift_recent(drift, kept), out);
    }
}

static void pack_bout(const struct model *model, const char *key, struct bout bout,
                      struct buffer *out)
{
    pack_string(out, key);
    pack_map(out, 3);
    pack_string(out, "samples");
    pack_count(out, (uint64_t)bout.count);
    pack_string(out, "model");
    pack_number_or_nil(out, model_mean_error(model, bout.champion, bout.count));
    pack_string(out, "challenger");
    pack_number_or_nil(out, model_mean_error(model, bout.challenger, bout.count));
}

static void pack_challenge(const struct model *model, struct buffer *out)
{
    static const char *const verdicts[] = {"open", "better", "worse"};
    const struct challenge *challenge = model->challenge;
    pack_string(out, "challenger");
    pack_map(out, 5);
    pack_string(out, "options");
    recipe_pack(&challenge->challenger->options, &no_wiring, out);
    pack_bout(model, "score", challenge_overall(challenge), out);
    pack_bout(model, "recent", challenge_recent(challenge), out);
    pack_string(out, "refused");
    pack_count(out, challenge->state.refused);
    pack_string(out, "verdict");
    pack_string(out, verdicts[challenge_verdict(challenge)]);
}

/* What only some models have, or only some calls ask. */
static size_t pack_particulars(const struct call *call, struct buffer *out)
{
    const struct model *model = call->entry->model;
    const msgpack_object *source = call->arguments.values[ARGUMENT_SOURCE];
    bool classify = model->options.task == TASK_CLASSIFY;
    if (classify)
        pack_classes(model, out);
    if (model->challenge)
        pack_challenge(model, out);
    if (model->origin.size > 0) {
        pack_string(out, "start_from");
        pack_text(out, buffer_text(&model->origin));
    }
    if (source) {
        pack_string(out, "next_seq");
        pack_count(out, sources_next_seq(&model->sources, value_text(source)));
    }
    return (size_t)classify + (model->challenge != NULL) + (model->origin.size > 0) +
           (source != NULL);
}

static size_t pack_basics(const struct call *call, struct buffer *out)
{
    const struct model *model = call->entry->model;
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    pack_string(out, "options");
    recipe_pack(&model->options, model->wiring, out);
    pack_drift(&model->state.drift, out);
    pack_string(out, "features");
    pack_count(out, model->encoder.names.count);
    pack_string(out, "overflow");
    pack_count(out, model->encoder.overflow);
    pack_string(out, "vector");
    pack_string(out, call->work->simd->name);
    return 6;
}

enum progress method_status(struct call *call)
{
    const struct model *model = call->entry->model;
    struct buffer *entries = &call->batch.lists[0];
    buffer_truncate(entries, 0);
    size_t count = pack_basics(call, entries);
    count += report_pack(model, entries);
    count += status_pack_pending(model, call->time, entries);
    count += status_pack_station(model, entries);
    count += pack_particulars(call, entries);
    pack_map(&call->result, count);
    batch_pack_list(entries, 0, true, &call->result);
    return CALL_DONE;
}
