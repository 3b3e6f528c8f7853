#include "daemon/api/answer.h"
#include "daemon/api/methods.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/late.h"
#include "daemon/learn/measure.h"
#include "proto/pack.h"
#include "proto/value.h"

static void pack_score(const struct model *model, const struct tally *tally,
                       enum contestant contestant, struct buffer *out)
{
    static const char *const measures[][2] = {
        [TASK_REGRESS] = {"rmse", "mae"},
        [TASK_CLASSIFY] = {"error_rate", "log_loss"},
    };
    pack_map(out, 2);
    for (int i = 0; i < 2; i++) {
        pack_string(out, measures[model->options.task][i]);
        pack_number_or_nil(out, model_measure(model, tally, contestant, i));
    }
}

static void pack_scores(const struct model *model, struct tally tally, const char *own_key,
                        const char *baselines_key, struct buffer *out)
{
    pack_string(out, own_key);
    pack_score(model, &tally, CONTESTANT_MODEL, out);
    pack_string(out, baselines_key);
    pack_map(out, 2);
    pack_string(out, model->options.task == TASK_REGRESS ? "mean" : "majority");
    pack_score(model, &tally, CONTESTANT_USUAL, out);
    pack_string(out, "last_value");
    pack_score(model, &tally, CONTESTANT_LAST, out);
}

static void pack_classes(const struct model *model, struct buffer *out)
{
    pack_string(out, "classes");
    pack_array(out, model->classes.count);
    for (uint32_t k = 0; k < model->classes.count; k++)
        classes_pack(&model->classes, k, out);
}

static void pack_pending(const struct model *model, int64_t time, struct buffer *out)
{
    uint32_t overdue = pending_overdue(&model->pending, late_horizon(model, time));
    pack_string(out, "pending");
    pack_map(out, 3);
    pack_string(out, "waiting");
    pack_count(out, HASH_COUNT(model->pending.rows) - overdue);
    pack_string(out, "expired");
    pack_count(out, model->pending.expired + overdue);
    pack_string(out, "evicted");
    pack_count(out, model->pending.evicted);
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

enum progress method_status(struct call *call)
{
    const struct model *model = call->entry->model;
    struct buffer *out = &call->result;
    bool classify = model->options.task == TASK_CLASSIFY;
    const msgpack_object *source = call->arguments.values[ARGUMENT_SOURCE];
    pack_map(out, 11 + (size_t)classify + (size_t)(source != NULL) +
                      (size_t)(model->challenge != NULL) + (size_t)(model->origin.size > 0));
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
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    pack_string(out, "options");
    recipe_pack(&model->options, model->wiring, out);
    pack_scores(model, score_overall(&model->score), "score", "baselines", out);
    pack_scores(model, score_recent(&model->score), "recent", "recent_baselines", out);
    pack_drift(&model->state.drift, out);
    pack_pending(model, call->time, out);
    pack_string(out, "features");
    pack_count(out, model->encoder.names.count);
    pack_string(out, "overflow");
    pack_count(out, model->encoder.overflow);
    pack_string(out, "vector");
    pack_string(out, call->work->simd->name);
    if (classify)
        pack_classes(model, out);
    return CALL_DONE;
}
