#include "daemon/api/methods.h"
#include "proto/pack.h"

enum { REFUSALS, PREDICTIONS };

static bool begin(struct call *call)
{
    struct entry *entry = call->entry;
    struct batch *batch = &call->batch;
    if (!batch_open(batch, &call->arguments, true, entry->model, call->service->work,
                    call->packed_params.size, &call->error))
        return false;
    bool sliced = batch_slice_end(batch) < batch->count;
    return !sliced || call->replaying || ledger_settle(&entry->ledger, entry->model) ||
           FAIL_MEMORY(&call->error);
}

static void refuse(struct batch *batch, const struct error *error)
{
    struct buffer *out = &batch->lists[REFUSALS];
    batch->refused++;
    batch->starved |= error->code == ERROR_OUT_OF_MEMORY;
    pack_map(out, 3);
    pack_string(out, "row");
    pack_count(out, batch->next);
    pack_error_fields(out, error);
}

static void learn_slice(struct call *call)
{
    struct model *model = call->entry->model;
    struct batch *batch = &call->batch;
    bool predicting = arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    uint32_t end = batch_slice_end(batch);
    struct sample sample = {0};
    call->effort += (end - batch->next) * batch->row_effort;
    for (; batch->next < end; batch->next++) {
        struct prediction before;
        batch_sample(batch, &call->arguments, &sample);
        bool learnt = model_learn(model, &sample, &before, call->service->work, &call->error);
        if (!learnt)
            refuse(batch, &call->error);
        if (predicting && learnt)
            batch_pack_prediction(model, &before, &batch->lists[PREDICTIONS]);
        else if (predicting)
            pack_nil(&batch->lists[PREDICTIONS]);
    }
}

static void record(struct call *call)
{
    struct ledger *ledger = &call->entry->ledger;
    if (call->batch.starved)
        ledger_abandon_journal(ledger);
    ledger_record(ledger, call->method->name, call->packed_params,
                  call->batch.count * call->batch.row_effort);
    committer_note(&call->service->committer, call->entry);
}

static void reply(struct call *call)
{
    const struct batch *batch = &call->batch;
    struct buffer *out = &call->result;
    bool predicting = arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    pack_map(out, 4 + (size_t)predicting);
    pack_string(out, "learned");
    pack_count(out, batch->count - batch->refused);
    pack_string(out, "duplicates");
    pack_count(out, 0);
    pack_string(out, "refused");
    batch_pack_list(&batch->lists[REFUSALS], batch->refused, false, out);
    pack_string(out, "seen");
    pack_count(out, call->entry->model->state.seen);
    if (predicting) {
        pack_string(out, "predictions");
        batch_pack_list(&batch->lists[PREDICTIONS], batch->count, false, out);
    }
}

enum progress method_learn(struct call *call)
{
    if (!call->started && !begin(call))
        return CALL_FAILED;
    learn_slice(call);
    if (call->batch.next < call->batch.count)
        return CALL_SLICED;
    if (call->replaying)
        return call->batch.starved ? CALL_FAIL_MEMORY(call) : CALL_DONE;
    record(call);
    reply(call);
    return CALL_DONE;
}
