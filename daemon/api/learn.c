/* The methods that teach: `learn`, and `label` for a row that was predicted earlier. */
#include "daemon/api/methods.h"
#include "daemon/api/settling.h"
#include "daemon/api/teaching.h"
#include "daemon/learn/late.h"
#include "proto/pack.h"
#include "proto/value.h"

static bool check_numbering(const msgpack_object *source, const msgpack_object *seq,
                            struct error *error)
{
    if (!source || !seq || source->via.str.size == 0 || seq->via.u64 == 0)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "source, the writer's name, goes together with seq, the number of the first "
                    "row, from 1 on");
    return source->via.str.size <= LIMIT_SOURCE_BYTES ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "a source's name may be %d bytes long",
                LIMIT_SOURCE_BYTES);
}

/* Takes the batch's numbers, and steps over the rows whose numbers were taken before. The call
 * reaches the disk whole, so the numbers commit with the rows. */
static bool take_numbers(struct call *call)
{
    const msgpack_object *source = call->arguments.values[ARGUMENT_SOURCE],
                         *seq = call->arguments.values[ARGUMENT_SEQ];
    struct sources *sources = &call->entry->model->sources;
    struct batch *batch = &call->batch;
    if (!source && !seq)
        return true;
    if (!check_numbering(source, seq, &call->error))
        return false;
    uint64_t expected = call->error.expected = sources_next_seq(sources, value_text(source));
    if (seq->via.u64 > expected)
        return FAIL(&call->error, ERROR_SEQ_GAP, "seq is %ju, but for source %s %ju is next",
                    (uintmax_t)seq->via.u64, DESCRIBE(source), (uintmax_t)expected);
    if (expected > (uint64_t)INT64_MAX - batch->count)
        return FAIL(&call->error, ERROR_LIMIT_EXCEEDED, "source %s has used up its numbers",
                    DESCRIBE(source));
    uint64_t *highest = sources_enter(sources, value_text(source)), taken = expected - seq->via.u64;
    if (!highest)
        return FAIL_MEMORY(&call->error);
    batch->duplicates = taken < batch->count ? (uint32_t)taken : batch->count;
    *highest += batch->count - batch->duplicates;
    for (; batch->next < batch->duplicates; batch->next++)
        teaching_leave_gap(call);
    return true;
}

static bool begin(struct call *call)
{
    struct entry *entry = call->entry;
    struct batch *batch = &call->batch;
    if (!batch_open(batch, &call->arguments, true, entry->model, call->work,
                    call->packed_params.size, &call->error))
        return false;
    bool sliced = batch_slice_end(batch) < batch->count;
    if (sliced && !call->replaying && !ledger_settle(&entry->ledger, entry->model))
        return FAIL_MEMORY(&call->error);
    return take_numbers(call);
}

static void pack_list(struct call *call, const char *key, int list, uint32_t count)
{
    pack_string(&call->result, key);
    batch_pack_list(&call->batch.lists[list], count, false, &call->result);
}

static enum progress reply(struct call *call)
{
    const struct batch *batch = &call->batch;
    struct buffer *out = &call->result;
    struct service_tally *tally = &call->service->tally;
    uint32_t learned = batch->count - batch->refused - batch->duplicates;
    tally->learned += learned;
    tally->refused += batch->refused;
    tally->duplicates += batch->duplicates;
    bool predictions = arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    bool anomalies = arguments_flag(&call->arguments, ARGUMENT_ANOMALIES);
    pack_map(out, 4 + (size_t)predictions + 2 * (size_t)anomalies);
    pack_string(out, "learned");
    pack_count(out, learned);
    pack_string(out, "duplicates");
    pack_count(out, batch->duplicates);
    pack_list(call, "refused", REFUSALS, batch->refused);
    pack_string(out, "seen");
    pack_count(out, call->entry->model->state.seen);
    if (predictions)
        pack_list(call, "predictions", PREDICTIONS, batch->count);
    if (anomalies) {
        pack_list(call, "novelty", NOVELTIES, batch->count);
        pack_list(call, "surprise", SURPRISES, batch->count);
    }
    return CALL_DONE;
}

static enum progress end_replay(struct call *call)
{
    return call->batch.starved ? CALL_FAIL_MEMORY(call) : CALL_DONE;
}

static enum progress finish(struct call *call)
{
    if (call->replaying)
        return end_replay(call);
    call_record(call);
    return reply(call);
}

enum progress method_learn(struct call *call)
{
    if (call->started)
        batch_plan_slices(&call->batch, call->entry->model);
    else if (!begin(call))
        return CALL_FAILED;
    call->entry->ledger.mid_call = true;
    if (teaching_slice(call, NULL))
        return call->batch.next < call->batch.count ? CALL_SLICED : finish(call);
    if (!call->replaying)
        call_record(call);
    return CALL_FAILED;
}

/* The rows that a label has set free are learnt before it is answered. */
static enum progress release_others(struct call *call)
{
    return settling_slice(call) == SETTLING_GOES_ON ? CALL_SLICED : reply(call);
}

enum progress method_label(struct call *call)
{
    if (call->started)
        return release_others(call);
    const msgpack_object *id = call->arguments.values[ARGUMENT_ID];
    if (!id || !call->arguments.values[ARGUMENT_Y])
        return CALL_FAIL(call, ERROR_BAD_REQUEST, "label needs id, as given to predict, and y");
    struct pending_row *row = late_find(call->entry->model, id, call->time, &call->error);
    if (!row)
        return CALL_FAILED;
    batch_open_one(&call->batch, call->entry->model, row->x_size);
    teaching_slice(call, row);
    if (call->replaying)
        return end_replay(call);
    call_record(call);
    return release_others(call);
}
