#include "daemon/learn/late.h"

#include "daemon/learn/challenge.h"
#include "daemon/learn/receipt.h"
#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

enum { ZONE_BYTES = 1000, USUAL_ROW_BYTES = 1000 };

/* An id, or a label that has been checked, as MessagePack. */
struct key {
    char room[LIMIT_NAME_BYTES + 16];
};

static struct text key_of(const msgpack_object *value, struct key *key)
{
    struct buffer packed = {.bytes = key->room, .capacity = sizeof key->room};
    pack_value(&packed, value);
    return buffer_text(&packed);
}

static bool check_id(const msgpack_object *id, struct error *error)
{
    bool is_text = id->type == MSGPACK_OBJECT_STR || id->type == MSGPACK_OBJECT_BIN;
    return !is_text || value_text(id).size <= LIMIT_NAME_BYTES ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "an id may be %d bytes long", LIMIT_NAME_BYTES);
}

static bool add_row(struct model *model, struct text id, const struct sample *sample,
                    const struct prediction *prediction, const struct workspace *work)
{
    struct buffer packed = {0};
    buffer_reserve(&packed, USUAL_ROW_BYTES);
    pack_value(&packed, sample->x);
    size_t x_size = packed.size;
    receipt_write(model, sample, prediction, work, &packed);
    bool added =
        !packed.failed && pending_add(model->pending, id, (struct text){packed.bytes, x_size},
                                      (struct text){packed.bytes + x_size, packed.size - x_size},
                                      sample->time, model->options.max_pending);
    buffer_free(&packed);
    return added;
}

bool late_keep(struct model *model, const msgpack_object *id, const struct sample *sample,
               const struct prediction *prediction, struct workspace *work, struct error *error)
{
    if (!check_id(id, error))
        return false;
    if (!model->pending && !(model->pending = pending_new()))
        return FAIL_MEMORY(error);
    struct key room;
    struct text key = key_of(id, &room);
    if (!pending_admits(model->pending, key))
        return true;
    if (!add_row(model, key, sample, prediction, work))
        return FAIL_MEMORY(error);
    struct pending_row *row = model->challenge ? pending_find(model->pending, key) : NULL;
    if (row)
        challenge_keep(model, row, sample->x, work);
    return true;
}

struct pending_row *late_find(const struct model *model, const msgpack_object *id, int64_t time,
                              struct error *error)
{
    if (!check_id(id, error))
        return NULL;
    struct key room;
    struct pending_row *row = pending_find(model->pending, key_of(id, &room));
    if (row && time < turns_expiry(model, row))
        return row;
    error_set(error, ERROR_UNKNOWN_ID,
              "no row awaits a label under id %s: it was never predicted, is labelled already, "
              "or was dropped for label_timeout or max_pending",
              DESCRIBE(id));
    return NULL;
}

/* What it gives lasts as long as the zone and the bytes. */
static bool unpack(struct text packed, msgpack_zone *zone, msgpack_object *value,
                   struct error *error)
{
    msgpack_unpack_return result = msgpack_unpack(packed.bytes, packed.size, NULL, zone, value);
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        return FAIL_MEMORY(error);
    return result == MSGPACK_UNPACK_SUCCESS ||
           FAIL(error, ERROR_BAD_MESSAGE, "the kept row is not MessagePack");
}

typedef bool row_action(struct model *model, struct pending_row *row, struct sample *sample,
                        struct prediction *served, struct workspace *work, struct error *error);

/* Runs an action on the sample, filled in with the row's features, and its label if it is held. */
static bool with_row(row_action *action, struct model *model, struct pending_row *row,
                     struct sample *sample, struct prediction *served, struct workspace *work,
                     struct error *error)
{
    msgpack_object x;
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_MEMORY(error);
    sample->x = &x;
    bool done = unpack(pending_x(row), &zone, &x, error) &&
                (!pending_is_held(row) ||
                 unpack(pending_note(row, NOTE_LABEL), &zone, &sample->label, error)) &&
                action(model, row, sample, served, work, error);
    sample->x = NULL;
    msgpack_zone_destroy(&zone);
    return done;
}

static bool teach(struct model *model, struct pending_row *row, struct sample *sample,
                  struct prediction *served, struct workspace *work, struct error *error)
{
    if (!receipt_learn(model, pending_note(row, NOTE_RECEIPT), sample, served, work, error))
        return false;
    if (model->challenge)
        challenge_learn_late(model, row, sample, served, work);
    return true;
}

static bool predict_afresh(struct model *model, struct pending_row *row, struct sample *sample,
                           struct prediction *fresh, struct workspace *work, struct error *error)
{
    (void)row;
    return model_predict(model, sample, fresh, work, error);
}

static bool hold(struct model *model, struct pending_row *row, struct sample *sample,
                 struct prediction *served, struct workspace *work, struct error *error)
{
    bool judged = receipt_read(model, pending_note(row, NOTE_RECEIPT), sample, served, work);
    struct served then = {.prediction = served,
                          .scores = judged ? work->served_scores : work->scores};
    if ((!judged && !with_row(predict_afresh, model, row, sample, served, work, error)) ||
        !model_check_label(model, sample, &then, work, error))
        return false;
    struct key room;
    struct hold terms = {.labelled = {model->pending->state.predictions, sample->time},
                         .weight = sample->weight,
                         .safe = !turns_are_strict(model)};
    if (!pending_hold(model->pending, row, key_of(&sample->label, &room), terms))
        return FAIL_MEMORY(error);
    model->state.seen++;
    return true;
}

bool late_learn(struct model *model, struct pending_row *row, struct sample *sample,
                struct prediction *served, struct workspace *work, struct error *error)
{
    bool waits = turns_must_wait(model, row);
    if (waits ? !hold(model, row, sample, served, work, error)
              : !with_row(teach, model, row, sample, served, work, error))
        return false;
    if (!waits)
        pending_remove(model->pending, row, FATE_LABELLED);
    model->pending->state.latest_label = model->pending->safe.order.count > 0 ? sample->time : 0;
    return true;
}

bool late_settle(struct model *model, struct pending_row *row, int64_t time,
                 struct prediction *served, struct workspace *work)
{
    bool held = pending_is_held(row);
    if (!held && !turns_are_strict(model)) {
        pending_remove(model->pending, row, FATE_EXPIRED);
        return true;
    }
    struct sample sample = {.label = wiring_label(model->wiring->default_label),
                            .weight = held ? row->hold.weight : 1,
                            .time = time};
    struct error error;
    bool learnt = with_row(teach, model, row, &sample, served, work, &error);
    if (!learnt && error.code == ERROR_OUT_OF_MEMORY)
        return false;
    model->state.seen -= learnt && held; /* it was counted when it came */
    pending_remove(model->pending, row,
                   !learnt ? FATE_REFUSED
                   : held  ? FATE_LABELLED
                           : FATE_DEFAULTED);
    return true;
}

static uint32_t shared_classes(const struct model *one, const struct model *other)
{
    uint32_t shared = 0;
    while (shared < one->classes.count &&
           names_find(&other->classes, names_get(&one->classes, shared)) == shared)
        shared++;
    return shared;
}

void late_hand_over(struct model *from, struct model *to)
{
    if (!from->pending && !(from->pending = pending_new()))
        return;
    uint32_t shared = shared_classes(from, to);
    pending_dismiss(from->pending);
    for (struct pending_row *row = from->pending->rows; row; row = row->next)
        if (row->notes[NOTE_RECEIPT])
            receipt_keep_classes(from, row->notes[NOTE_RECEIPT], shared);
    uint64_t discarded = pending_held_in_sample(to->pending);
    to->state.seen += pending_held_in_sample(from->pending) -
                      (discarded < to->state.seen ? discarded : to->state.seen);
    pending_take_safe_rows(from->pending, to->pending);
    to->pending = from->pending;
    from->pending = NULL;
}

void late_forsake_stale_rows(struct model *model, int64_t time)
{
    const struct pending_row *first = pending_first(model->pending);
    if (!first || !turns_are_strict(model) || time < turns_expiry(model, first))
        return;
    for (struct pending_row *row; (row = pending_top(&model->pending->sampled));)
        pending_remove(model->pending, row, FATE_EXPIRED);
}

void late_promote(struct model *from, struct model *to)
{
    pending_promote(from->pending);
    pending_free(to->pending);
    to->pending = from->pending;
    to->state.seen += to->pending ? pending_held(to->pending) : 0;
    from->pending = NULL;
}

static bool is_one_value(struct text packed)
{
    struct frame frame = {0};
    struct frame_limits limits = {packed.size, LIMIT_MESSAGE_VALUES};
    struct error ignored;
    return frame_scan(&frame, packed, limits, &ignored) == FRAME_WHOLE && frame.size == packed.size;
}

bool late_rows_are_sound(const struct model *model)
{
    for (const struct pending_row *row = pending_first(model->pending); row; row = row->next)
        if (!is_one_value(pending_x(row)) ||
            !receipt_is_sound(model, pending_note(row, NOTE_RECEIPT)) ||
            (pending_is_held(row) && !is_one_value(pending_note(row, NOTE_LABEL))))
            return false;
    return true;
}
