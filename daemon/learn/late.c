#include "daemon/learn/late.h"

#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

static bool check_id(const msgpack_object *id, struct error *error)
{
    bool is_text = id->type == MSGPACK_OBJECT_STR || id->type == MSGPACK_OBJECT_BIN;
    return !is_text || value_text(id).size <= LIMIT_NAME_BYTES ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "an id may be %d bytes long", LIMIT_NAME_BYTES);
}

static struct text bytes_of(const void *items, size_t count, size_t size)
{
    return (struct text){count ? items : "", count * size};
}

bool late_keep(struct model *model, const msgpack_object *id, const struct sample *sample,
               const struct prediction *prediction, const struct workspace *work,
               struct error *error)
{
    if (!check_id(id, error))
        return false;
    uint32_t outputs = model->learner->outputs;
    struct buffer packed = {0};
    pack_value(&packed, id);
    size_t id_size = packed.size;
    pack_value(&packed, sample->x);
    bool kept = !packed.failed;
    if (kept) {
        struct text parts[PENDING_PARTS] = {
            [PENDING_ID] = {packed.bytes, id_size},
            [PENDING_ROW] = {packed.bytes + id_size, packed.size - id_size},
            [PENDING_PREDICTION] = bytes_of(prediction, 1, sizeof *prediction),
            [PENDING_SCORES] = bytes_of(work->scores, outputs, sizeof(double)),
            [PENDING_OPINIONS] = bytes_of(work->opinions, model_is_linear(model) ? 0 : outputs,
                                          sizeof(struct opinions)),
            [PENDING_HISTORY] = bytes_of(sample->history, model->options.history, sizeof(double)),
        };
        pending_expire(&model->pending, late_horizon(model, sample->time));
        kept = pending_add(&model->pending, parts, sample->time, model->options.max_pending);
    }
    buffer_free(&packed);
    return kept || FAIL_MEMORY(error);
}

struct pending_row *late_find(const struct model *model, const msgpack_object *id, int64_t time,
                              struct error *error)
{
    if (!check_id(id, error))
        return NULL;
    struct buffer packed = {0};
    pack_value(&packed, id);
    struct pending_row *row =
        packed.failed ? NULL : pending_find(&model->pending, buffer_text(&packed));
    if (row && row->time < late_horizon(model, time))
        row = NULL;
    if (packed.failed)
        error_set_memory(error);
    else if (!row)
        error_set(error, ERROR_UNKNOWN_ID,
                  "no row awaits a label under id %s: it was never predicted, is labelled already, "
                  "or was dropped for label_timeout or max_pending",
                  DESCRIBE(id));
    buffer_free(&packed);
    return row;
}

/* Parts lie unaligned, so they are copied out. */
static void unpack_part(const struct pending_row *row, enum pending_part part, void *to,
                        size_t room)
{
    struct text bytes = pending_part(row, part);
    memcpy(to, bytes.bytes, bytes.size < room ? bytes.size : room);
}

bool late_learn(struct model *model, struct pending_row *row, struct sample *sample,
                struct prediction *served, struct workspace *work, struct error *error)
{
    struct served then = {served, work->served_scores, work->served_opinions};
    unpack_part(row, PENDING_PREDICTION, served, sizeof *served);
    unpack_part(row, PENDING_SCORES, work->served_scores, sizeof work->served_scores);
    unpack_part(row, PENDING_OPINIONS, work->served_opinions, sizeof work->served_opinions);
    unpack_part(row, PENDING_HISTORY, work->served_history, sizeof work->served_history);

    struct text packed = pending_part(row, PENDING_ROW);
    msgpack_object x;
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, 1000))
        return FAIL_MEMORY(error);
    sample->x = &x;
    sample->history = work->served_history;
    bool learnt = frame_decode(&packed, &zone, &x, error) &&
                  model_learn_late(model, sample, &then, work, error);
    sample->x = NULL;
    msgpack_zone_destroy(&zone);
    if (learnt)
        pending_remove(&model->pending, row);
    return learnt;
}
