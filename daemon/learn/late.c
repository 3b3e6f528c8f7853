#include "daemon/learn/late.h"

#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

/* In place of a prediction's count of classes, once their numbers have lost their meaning. */
#define LOST_CLASSES UINT32_MAX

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

static void repack_part(struct pending_row *row, enum pending_part part, const void *from)
{
    struct text bytes = pending_part(row, part);
    memcpy(row->bytes + (bytes.bytes - row->bytes), from, bytes.size);
}

/* For a classifier, an earlier label that is not among the first `classes` becomes unknown. */
static void unpack_history(const struct model *model, const struct pending_row *row,
                           uint32_t classes, double history[LIMIT_HISTORY])
{
    unpack_part(row, PENDING_HISTORY, history, LIMIT_HISTORY * sizeof *history);
    for (uint32_t lag = 0; model->options.task == TASK_CLASSIFY && lag < model->options.history;
         lag++)
        if (!(history[lag] >= 0 && history[lag] < classes))
            history[lag] = NAN;
}

bool late_learn(struct model *model, struct pending_row *row, struct sample *sample,
                struct prediction *served, struct workspace *work, struct error *error)
{
    struct served then = {served, work->served_scores, work->served_opinions};
    unpack_part(row, PENDING_PREDICTION, served, sizeof *served);
    unpack_part(row, PENDING_SCORES, work->served_scores, sizeof work->served_scores);
    unpack_part(row, PENDING_OPINIONS, work->served_opinions, sizeof work->served_opinions);
    unpack_history(model, row, model->classes.count, work->served_history);

    struct text packed = pending_part(row, PENDING_ROW);
    msgpack_object x;
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, 1000))
        return FAIL_MEMORY(error);
    sample->x = &x;
    sample->history = work->served_history;
    bool learnt = frame_decode(&packed, &zone, &x, error) &&
                  (served->classes <= model->classes.count
                       ? model_learn_late(model, sample, &then, work, error)
                       : model_learn(model, sample, served, work, error));
    sample->x = NULL;
    msgpack_zone_destroy(&zone);
    if (learnt)
        pending_remove(&model->pending, row);
    return learnt;
}

void late_hand_over(struct model *from, struct model *to)
{
    uint32_t shared = 0;
    while (shared < from->classes.count &&
           names_find(&to->classes, names_get(&from->classes, shared)) == shared)
        shared++;
    for (struct pending_row *row = from->pending.rows; row; row = row->hh.next) {
        struct prediction then;
        double history[LIMIT_HISTORY];
        unpack_part(row, PENDING_PREDICTION, &then, sizeof then);
        unpack_history(from, row, shared, history);
        then.classes = then.classes > shared ? LOST_CLASSES : then.classes;
        repack_part(row, PENDING_PREDICTION, &then);
        repack_part(row, PENDING_HISTORY, history);
    }
    pending_free(&to->pending);
    to->pending = from->pending;
    from->pending = (struct pending){0};
}

static bool is_one_value(struct text packed)
{
    struct frame frame = {0};
    struct frame_limits limits = {packed.size, LIMIT_MESSAGE_VALUES};
    struct error ignored;
    return frame_scan(&frame, packed, limits, &ignored) == FRAME_WHOLE && frame.size == packed.size;
}

static bool has_sound_prediction(const struct model *model, const struct pending_row *row)
{
    struct prediction then;
    if (row->sizes[PENDING_PREDICTION] != sizeof then)
        return false;
    unpack_part(row, PENDING_PREDICTION, &then, sizeof then);
    if (then.to_previous != 0 && !options_scale_label(&model->options))
        return false;
    if (then.classes == LOST_CLASSES)
        return true;
    size_t outputs = model_outputs(model, then.classes);
    return row->sizes[PENDING_SCORES] == outputs * sizeof(double) &&
           row->sizes[PENDING_OPINIONS] ==
               (model_is_linear(model) ? 0 : outputs * sizeof(struct opinions)) &&
           (model->options.task == TASK_REGRESS || then.class < then.classes ||
            then.class == NO_NAME);
}

bool late_rows_are_sound(const struct model *model)
{
    for (const struct pending_row *row = model->pending.rows; row; row = row->hh.next)
        if (!is_one_value(pending_part(row, PENDING_ROW)) || !has_sound_prediction(model, row) ||
            row->sizes[PENDING_HISTORY] != model->options.history * sizeof(double))
            return false;
    return true;
}
