/* The typed calls: each packs one request and unpacks its reply. */
#include "client/lib/link.h"
#include "client/lib/reply.h"
#include "client/lib/values.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed rows are sent as they lie");

static void pack_model(struct buffer *out, const char *model)
{
    pack_string(out, "model");
    pack_string(out, model);
}

/* The caller packs `more` entries after the model's name. */
static struct buffer *begin(struct learnd_link *link, const char *method, const char *model,
                            size_t more)
{
    learnd_begin(link, method);
    pack_map(&link->request, 1 + more);
    pack_model(&link->request, model);
    return &link->request;
}

static void pack_row(struct buffer *out, const struct learnd_field *row, size_t count)
{
    pack_string(out, "x");
    pack_map(out, count);
    values_pack_fields(out, row, count);
}

static void pack_id(struct buffer *out, const char *id)
{
    pack_string(out, "id");
    values_pack(out, id ? learnd_text(id) : learnd_missing());
}

bool learnd_create(struct learnd_link *link, const char *model, const char *task,
                   const struct learnd_field *options, size_t count, struct learnd_error *error)
{
    struct buffer *out = begin(link, "create", model, (task != NULL) + count);
    if (task) {
        pack_string(out, "task");
        pack_string(out, task);
    }
    values_pack_fields(out, options, count);
    return learnd_call(link, error);
}

/* A `learn` without its numbers, which may have to change. It is packed only once, because the
 * caller's text may lie in a reply that the first attempt replaces. */
struct lesson {
    const char *model;
    size_t rows, entries;
    struct buffer body;
    struct text tail; /* the last bytes, if those are sent as they lie */
};

/* The caller packs `more` entries into its body. */
static struct lesson begin_lesson(const char *model, size_t rows, size_t more)
{
    struct lesson lesson = {.model = model, .rows = rows, .entries = 1 + more};
    pack_model(&lesson.body, model);
    return lesson;
}

static const msgpack_object *send_numbered(struct learnd_link *link, const struct lesson *lesson,
                                           const struct series *series, struct learnd_error *error)
{
    struct buffer *out = &link->request;
    learnd_begin(link, "learn");
    learnd_allow_resend(link);
    pack_map(out, 2 + lesson->entries);
    numbering_pack(out, series->source, series->next);
    buffer_append(out, lesson->body.bytes, lesson->body.size);
    out->failed |= lesson->body.failed;
    return link_call(link, lesson->tail, error);
}

/* Whether the same request might have succeeded a moment earlier. */
static bool is_passing(const struct learnd_error *error)
{
    return link_failed_with(error, ERROR_STORAGE_FAILED) ||
           link_failed_with(error, ERROR_LIMIT_EXCEEDED) ||
           link_failed_with(error, ERROR_OUT_OF_MEMORY);
}

/* The refusal of a second copy says nothing of the first. A caller who took it to mean that
 * nothing was learnt would send the rows once more. */
static void admit_doubt(struct learnd_error *error)
{
    struct error doubt;
    error_set(&doubt, ERROR_CONNECTION,
              "the rows may have been learnt: their reply was lost, and resending them failed: %s",
              error->message);
    link_report(&doubt, error);
}

/* A gap means that the model was made again, or is from an older backup, and has lost count. */
static const msgpack_object *send_in_series(struct learnd_link *link, const struct lesson *lesson,
                                            struct series *series, struct learnd_error *error)
{
    struct error cause;
    const msgpack_object *result = send_numbered(link, lesson, series, error);
    if (result || !link_failed_with(error, ERROR_SEQ_GAP))
        return result;
    series->next = 1;
    if (numbering_draw_name(series->source, &cause))
        return send_numbered(link, lesson, series, error);
    link_report(&cause, error);
    return NULL;
}

static const msgpack_object *learn_once(struct learnd_link *link, const struct lesson *lesson,
                                        struct learnd_error *error)
{
    struct error cause;
    struct series *series = numbering_find(&link->numbering, lesson->model, &cause);
    if (!series) {
        link_report(&cause, error);
        return NULL;
    }
    const msgpack_object *result = send_in_series(link, lesson, series, error);
    if (result) {
        series->next += lesson->rows;
        return result;
    }
    /* If these numbers were taken after all, other rows under them would pass for duplicates. */
    numbering_retire(&link->numbering, series);
    if (link->refused_a_copy && is_passing(error))
        admit_doubt(error);
    return NULL;
}

static void pack_label(struct buffer *out, struct learnd_value label)
{
    pack_string(out, "y");
    values_pack(out, label);
}

static bool check_taken(const msgpack_object *result, struct learnd_error *error)
{
    msgpack_object_array refused = reply_array(result, "refused");
    return refused.size > 0 ? link_report_map(refused.ptr, error) : result != NULL;
}

bool learnd_learn(struct learnd_link *link, const char *model, const struct learnd_field *row,
                  size_t count, struct learnd_value label, struct learnd_error *error)
{
    struct lesson lesson = begin_lesson(model, 1, 2);
    pack_row(&lesson.body, row, count);
    pack_label(&lesson.body, label);
    const msgpack_object *result = learn_once(link, &lesson, error);
    buffer_free(&lesson.body);
    return check_taken(result, error);
}

bool learnd_label(struct learnd_link *link, const char *model, const char *id,
                  struct learnd_value label, struct learnd_error *error)
{
    pack_id(begin(link, "label", model, 2), id);
    pack_label(&link->request, label);
    return check_taken(learnd_call(link, error), error);
}

/* Comes before any size is multiplied out, or squeezed into a 32-bit header. */
static bool check_packed(const struct learnd_packed *samples, struct error *error)
{
    if (samples->columns == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "packed rows need at least one column");
    return (samples->rows <= LIMIT_ROWS && samples->columns <= LIMIT_SPARSE_FEATURES &&
            (uint64_t)samples->rows * samples->columns <= LIMIT_MESSAGE_BYTES / sizeof(float)) ||
           FAIL(error, ERROR_LIMIT_EXCEEDED,
                "a request may hold %d rows and %d MiB; send smaller batches", LIMIT_ROWS,
                LIMIT_MESSAGE_BYTES >> 20);
}

static void pack_columns(struct buffer *out, const struct learnd_packed *samples)
{
    pack_string(out, "columns");
    if (!samples->names) {
        pack_count(out, samples->columns);
        return;
    }
    pack_array(out, samples->columns);
    for (size_t i = 0; i < samples->columns; i++)
        pack_string(out, samples->names[i]);
}

/* Returns the values, which must follow. */
static struct text pack_floats(struct buffer *out, const struct learnd_packed *samples)
{
    size_t column_bytes = samples->rows * sizeof(float);
    struct text values = {(const char *)samples->values, samples->columns * column_bytes};
    pack_columns(out, samples);
    pack_string(out, "labels");
    pack_bytes(out, (struct text){(const char *)samples->labels, column_bytes});
    pack_string(out, "rows");
    msgpack_pack_bin(PACKER(out), values.size);
    return values;
}

static void unpack_outcome(const msgpack_object *result, struct learnd_outcome *outcome)
{
    msgpack_object_array refused = reply_array(result, "refused");
    *outcome = (struct learnd_outcome){
        .learned = reply_count(result, "learned") + reply_count(result, "duplicates"),
        .duplicates = reply_count(result, "duplicates"),
        .refused = refused.size,
        .seen = reply_count(result, "seen"),
    };
    if (refused.size > 0) {
        outcome->first_refused = reply_count(refused.ptr, "row");
        link_report_map(refused.ptr, &outcome->cause);
    }
}

bool learnd_learn_packed(struct learnd_link *link, const char *model,
                         const struct learnd_packed *samples, struct learnd_outcome *outcome,
                         struct learnd_error *error)
{
    struct error cause;
    if (!check_packed(samples, &cause))
        return link_report(&cause, error);
    struct lesson lesson = begin_lesson(model, samples->rows, 3);
    lesson.tail = pack_floats(&lesson.body, samples);
    const msgpack_object *result = learn_once(link, &lesson, error);
    buffer_free(&lesson.body);
    unpack_outcome(result, outcome);
    return result;
}

bool learnd_predict(struct learnd_link *link, const char *model, const struct learnd_field *row,
                    size_t count, struct learnd_prediction *prediction, struct learnd_error *error)
{
    return learnd_predict_for(link, model, NULL, row, count, prediction, error);
}

bool learnd_predict_for(struct learnd_link *link, const char *model, const char *id,
                        const struct learnd_field *row, size_t count,
                        struct learnd_prediction *prediction, struct learnd_error *error)
{
    struct error cause;
    pack_id(begin(link, "predict", model, 2), id);
    pack_row(&link->request, row, count);
    const msgpack_object *result = learnd_call(link, error);
    if (!result)
        return false;
    if (values_unpack_prediction(result, &link->inbox.zone, prediction))
        return true;
    error_set_memory(&cause);
    return link_report(&cause, error);
}

static struct learnd_score unpack_score(const msgpack_object *own, const msgpack_object *baselines)
{
    bool regress = value_find(own, "rmse");
    const char *measure = regress ? "rmse" : "error_rate";
    return (struct learnd_score){
        .model = reply_number(own, measure),
        .usual = reply_number(value_find(baselines, regress ? "mean" : "majority"), measure),
        .last_value = reply_number(value_find(baselines, "last_value"), measure),
    };
}

bool learnd_status(struct learnd_link *link, const char *model, struct learnd_status *status,
                   struct learnd_error *error)
{
    begin(link, "status", model, 0);
    const msgpack_object *result = learnd_call(link, error);
    *status = (struct learnd_status){
        reply_count(result, "seen"),
        unpack_score(value_find(result, "recent"), value_find(result, "recent_baselines")),
        unpack_score(value_find(result, "score"), value_find(result, "baselines")),
    };
    return result;
}

bool learnd_drop(struct learnd_link *link, const char *model, struct learnd_error *error)
{
    numbering_forget(&link->numbering, model);
    begin(link, "drop", model, 0);
    return learnd_call(link, error);
}

bool learnd_ping(struct learnd_link *link, struct learnd_error *error)
{
    msgpack_pack_map(learnd_begin(link, "ping"), 0);
    return learnd_call(link, error);
}
