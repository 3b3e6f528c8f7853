#include "client/learnctl/batch.h"

void batch_add(struct batch *batch, const struct sample *sample)
{
    buffer_append(&batch->rows, sample->x.bytes, sample->x.size);
    pack_value(&batch->labels, &sample->y);
    batch->places[batch->count++] = sample->place;
    batch->starts[batch->count] = batch->rows.size;
}

bool batch_is_full(const struct batch *batch)
{
    return batch->count == BATCH_ROWS || batch->rows.size + batch->labels.size >= BATCH_BYTES;
}

void batch_clear(struct batch *batch)
{
    batch->count = 0;
    buffer_truncate(&batch->rows, 0);
    buffer_truncate(&batch->labels, 0);
}

void batch_free(struct batch *batch)
{
    buffer_free(&batch->rows);
    buffer_free(&batch->labels);
}

struct text batch_rows(const struct batch *batch, size_t first, size_t count)
{
    size_t start = batch->starts[first];
    return (struct text){batch->rows.bytes + start, batch->starts[first + count] - start};
}

void batch_pack_rows(const struct batch *batch, size_t first, size_t count, struct buffer *out)
{
    struct text rows = batch_rows(batch, first, count);
    pack_string(out, "rows");
    pack_array(out, count);
    buffer_append(out, rows.bytes, rows.size);
    out->failed |= batch->rows.failed;
}

void batch_pack_labels(const struct batch *batch, struct buffer *out)
{
    pack_string(out, "labels");
    pack_array(out, batch->count);
    buffer_append(out, batch->labels.bytes, batch->labels.size);
    out->failed |= batch->labels.failed;
}
