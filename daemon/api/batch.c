#include "daemon/api/batch.h"

#include "daemon/learn/challenge.h"
#include "proto/pack.h"
#include "proto/value.h"

static bool is_bin(const msgpack_object *value)
{
    return value && value->type == MSGPACK_OBJECT_BIN;
}

static bool check_form(const msgpack_object *const *given, bool labelled, struct error *error)
{
    const char *fault = NULL;
    if (!given[ARGUMENT_X] == !given[ARGUMENT_ROWS])
        fault = "give either x, for one row, or rows, for many";
    else if (is_bin(given[ARGUMENT_ROWS]) != (given[ARGUMENT_COLUMNS] != NULL))
        fault = "packed rows, in a bin, go together with columns: their count or names";
    else if (labelled && given[ARGUMENT_X] &&
             (!given[ARGUMENT_Y] || given[ARGUMENT_LABELS] || given[ARGUMENT_WEIGHTS]))
        fault = "x goes with y, its label, and maybe weight; labels and weights are for rows";
    else if (labelled && given[ARGUMENT_ROWS] && (!given[ARGUMENT_LABELS] || given[ARGUMENT_Y]))
        fault = "rows go with labels, one for each; y is for x";
    else if (given[ARGUMENT_WEIGHT] && given[ARGUMENT_WEIGHTS])
        fault = "give either weight, for all rows, or weights";
    return !fault || FAIL(error, ERROR_BAD_REQUEST, "%s", fault);
}

static bool count_packed(struct batch *batch, const msgpack_object *const *given,
                         struct model *model, struct workspace *work, struct error *error)
{
    const msgpack_object *columns = given[ARGUMENT_COLUMNS];
    if (!encoder_check_columns(&model->encoder, columns, work, error))
        return false;
    batch->columns = columns->type == MSGPACK_OBJECT_ARRAY ? columns->via.array.size
                                                           : (uint32_t)columns->via.u64;
    uint32_t bytes = given[ARGUMENT_ROWS]->via.bin.size, row_bytes = batch->columns * sizeof(float);
    if (row_bytes == 0 || bytes % row_bytes != 0)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "rows has %u bytes, which is not a whole number of rows of %u float32 columns",
                    bytes, batch->columns);
    batch->count = bytes / row_bytes;
    return true;
}

static bool check_one_each(const msgpack_object *list, const char *name, uint32_t rows,
                           struct error *error)
{
    if (is_bin(list) && list->via.bin.size != rows * sizeof(float))
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%s has %u bytes, but %u rows need %zu: a float32 each", name,
                    list->via.bin.size, rows, rows * sizeof(float));
    if (list && !is_bin(list) && list->via.array.size != rows)
        return FAIL(error, ERROR_BAD_REQUEST, "there are %u rows but %u %s", rows,
                    list->via.array.size, name);
    return true;
}

static void reset(struct batch *batch)
{
    batch->next = batch->refused = batch->unknown = batch->duplicates = batch->columns = 0;
    batch->starved = batch->whole_answers = false;
    for (size_t i = 0; i < BATCH_LISTS; i++)
        buffer_truncate(&batch->lists[i], 0);
}

/* A feature that is not packed takes about ten bytes, and as many nanoseconds to look up. */
uint64_t batch_row_effort(const struct model *model, uint32_t columns, size_t row_bytes)
{
    uint64_t length = columns + row_bytes / 10, effort = row_bytes + model_effort(model, length);
    if (model->challenge)
        effort += row_bytes + model_effort(model->challenge->challenger, length);
    return effort;
}

void batch_plan_slices(struct batch *batch, const struct model *model)
{
    batch->row_effort = batch_row_effort(model, batch->columns, batch->row_bytes);
    batch->slice_rows = batch->count > 1 ? (uint32_t)(SLICE_NS / batch->row_effort) + 1 : 1;
    if (model->challenge && batch->slice_rows > CHALLENGED_SLICE_ROWS)
        batch->slice_rows = CHALLENGED_SLICE_ROWS;
}

void batch_open_one(struct batch *batch, const struct model *model, size_t row_bytes)
{
    reset(batch);
    batch->count = 1;
    batch->row_bytes = row_bytes;
    batch_plan_slices(batch, model);
}

bool batch_open(struct batch *batch, const struct arguments *arguments, bool labelled,
                struct model *model, struct workspace *work, size_t request_bytes,
                struct error *error)
{
    const msgpack_object *const *given = arguments->values, *rows = given[ARGUMENT_ROWS];
    if (!check_form(given, labelled, error))
        return false;
    reset(batch);
    if (!is_bin(rows))
        batch->count = rows ? rows->via.array.size : 1;
    else if (!count_packed(batch, given, model, work, error))
        return false;
    if (batch->count > LIMIT_ROWS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "a request may hold %d rows, not %u", LIMIT_ROWS,
                    batch->count);
    batch->row_bytes = batch->columns ? 0 : request_bytes / (batch->count + !batch->count);
    batch_plan_slices(batch, model);
    return check_one_each(given[ARGUMENT_LABELS], "labels", batch->count, error) &&
           check_one_each(given[ARGUMENT_WEIGHTS], "weights", batch->count, error);
}

uint32_t batch_slice_end(const struct batch *batch)
{
    uint32_t end = batch->next + batch->slice_rows;
    return end < batch->count ? end : batch->count;
}

static void item_of(const msgpack_object *list, uint32_t index, msgpack_object *item)
{
    if (!is_bin(list)) {
        *item = list->via.array.ptr[index];
        return;
    }
    float number;
    memcpy(&number, list->via.bin.ptr + index * sizeof number, sizeof number);
    item->type = MSGPACK_OBJECT_FLOAT32;
    item->via.f64 = number;
}

void batch_sample(const struct batch *batch, const struct arguments *arguments,
                  struct sample *sample)
{
    const msgpack_object *const *given = arguments->values, *rows = given[ARGUMENT_ROWS];
    if (batch->columns > 0) {
        sample->x = given[ARGUMENT_COLUMNS];
        sample->packed = rows->via.bin.ptr + (size_t)batch->next * batch->columns * sizeof(float);
    } else {
        sample->x = rows ? &rows->via.array.ptr[batch->next] : given[ARGUMENT_X];
    }
    if (given[ARGUMENT_LABELS])
        item_of(given[ARGUMENT_LABELS], batch->next, &sample->label);
    else if (given[ARGUMENT_Y])
        sample->label = *given[ARGUMENT_Y];

    msgpack_object listed;
    const msgpack_object *weight = given[ARGUMENT_WEIGHTS] ? &listed : given[ARGUMENT_WEIGHT];
    if (given[ARGUMENT_WEIGHTS])
        item_of(given[ARGUMENT_WEIGHTS], batch->next, &listed);
    sample->weight = 1;
    if (weight && !value_number(weight, &sample->weight))
        sample->weight = NAN;
}

void batch_pack_list(const struct buffer *list, uint32_t count, bool bare, struct buffer *out)
{
    if (!bare)
        pack_array(out, count);
    buffer_append(out, list->bytes, list->size);
    out->failed |= list->failed;
}

void batch_release(struct batch *batch)
{
    for (size_t i = 0; i < BATCH_LISTS; i++)
        buffer_free(&batch->lists[i]);
}
