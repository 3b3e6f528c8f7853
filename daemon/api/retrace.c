/* The method `trace`: a model's trace, and from its snapshots what went before. */
#include "daemon/api/inputs.h"
#include "daemon/api/methods.h"
#include "daemon/api/replace.h"
#include "daemon/api/standing.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/measure.h"
#include "daemon/models/versions.h"

static void pack_stretch(const struct model *model, const struct stretch *stretch,
                         struct buffer *out)
{
    static const char *const keys[CONTESTANTS] = {"model", "usual", "last_value"};
    pack_map(out, 3 + CONTESTANTS);
    pack_string(out, "seen");
    pack_count(out, stretch->seen);
    pack_string(out, "time");
    pack_count(out, (uint64_t)stretch->time);
    pack_string(out, "samples");
    pack_count(out, (uint64_t)llround(stretch->count));
    for (int contestant = 0; contestant < CONTESTANTS; contestant++) {
        pack_string(out, keys[contestant]);
        pack_number(out, model_mean_error(model, stretch->errors[contestant], stretch->count));
    }
}

static void pack_errors(const struct model *model, const struct trace *trace, struct buffer *out)
{
    uint32_t count = trace->closed + (trace->stretches[trace->closed].count > 0);
    pack_string(out, "errors");
    pack_array(out, count);
    for (uint32_t i = 0; i < count; i++)
        pack_stretch(model, &trace->stretches[i], out);
}

static void pack_label(const struct model *model, double label, struct buffer *out)
{
    if (model->options.task == TASK_REGRESS)
        pack_number(out, label);
    else if (label >= 0 && label < model->classes.count)
        classes_pack(&model->classes, (uint32_t)label, out);
    else
        pack_nil(out);
}

static void pack_outcome(const struct model *model, const struct outcome *outcome,
                         struct buffer *out)
{
    bool regress = model->options.task == TASK_REGRESS;
    pack_map(out, 3 + (size_t)regress);
    pack_string(out, "seen");
    pack_count(out, outcome->seen);
    pack_string(out, "y");
    pack_label(model, outcome->predicted, out);
    pack_string(out, "label");
    pack_label(model, outcome->label, out);
    if (regress) {
        pack_string(out, "interval");
        pack_array(out, 2);
        pack_number(out, outcome->low);
        pack_number(out, outcome->high);
    }
}

static void pack_outcomes(const struct model *model, const struct trace *trace, struct buffer *out)
{
    uint64_t end = trace->outcomes_noted, count = end < TRACE_OUTCOMES ? end : TRACE_OUTCOMES;
    pack_string(out, "predictions");
    pack_array(out, count);
    for (uint64_t i = end - count; i < end; i++)
        pack_outcome(model, &trace->outcomes[i % TRACE_OUTCOMES], out);
}

/* An undo snapshot, and all before it, may be of another model altogether. */
static size_t first_of_this_model(const struct snapshots *stored)
{
    size_t first = stored->count;
    while (first > 0 && !versions_is_undo(stored->each[first - 1].name))
        first--;
    return first;
}

static void pack_earlier(const struct snapshots *stored, uint64_t start, struct buffer *out)
{
    size_t first = first_of_this_model(stored), end = first;
    while (end < stored->count && stored->each[end].standing.seen <= start)
        end++;
    pack_string(out, "earlier");
    pack_array(out, end - first);
    for (size_t i = first; i < end; i++) {
        pack_map(out, STANDING_FIELDS);
        standing_pack(&stored->each[i].standing, out);
    }
}

enum progress method_trace(struct call *call)
{
    const struct model *model = call->entry->model;
    const struct trace *trace = traces_view(&call->service->traces, call->entry, call->time);
    struct buffer *out = &call->result;
    if (!trace)
        return CALL_FAIL_MEMORY(call);
    if (!call->started && trace->start > 1)
        return call_glance(call, replace_fetch_versions);
    pack_map(out, 5 + INPUTS_FIELDS);
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    pack_string(out, "start");
    pack_count(out, trace->start);
    pack_errors(model, trace, out);
    pack_earlier(&call->fetched.stored.snapshots, trace->start, out);
    pack_outcomes(model, trace, out);
    inputs_pack(model, out);
    return CALL_DONE;
}
