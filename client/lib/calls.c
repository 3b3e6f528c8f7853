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
    struct buffer *out = begin(link, "create", model, 1 + count);
    pack_string(out, "task");
    pack_string(out, task);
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
                                           uint64_t seq, struct learnd_error *error)
{
    struct buffer *out = &link->request;
    learnd_begin(link, "learn");
    learnd_allow_resend(link);
    pack_map(out, 2 + lesson->entries);
    numbering_pack(out, link->numbering.source, seq);
    buffer_append(out, lesson->body.bytes, lesson->body.size);
    out->failed |= lesson->body.failed;
    return link_call(link, lesson->tail, error);
}

/* A model that was dropped and made again counts from the start. Numbers only ever step back
 * here, so trying again comes to an end. */
static bool step_back(const struct learnd_link *link, const struct learnd_error *error,
                      uint64_t *next)
{
    if (strcmp(error->code, error_word(ERROR_SEQ_GAP)) != 0 || link_expected_seq(link) >= *next)
        return false;
    *next = link_expected_seq(link);
    return true;
}

static const msgpack_object *learn_once(struct learnd_link *link, const struct lesson *lesson,
                                        struct learnd_error *error)
{
    struct error cause;
    const msgpack_object *result;
    uint64_t *next = numbering_next(&link->numbering, lesson->model, &cause);
    if (!next) {
        link_report(&cause, error);
        return NULL;
    }
    do
        result = send_numbered(link, lesson, *next, error);
    while (!result && step_back(link, error, next));
    /* If these numbers may have been taken, other rows under them could pass for duplicates. */
    if (result)
        *next += lesson->rows;
    else if (link->in_doubt)
        numbering_reset(&link->numbering);
    return result;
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
    msgpack_pack_bin(PACKER(out), column_bytes);
    buffer_append(out, samples->labels, column_bytes);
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
    struct answer answer = reply_answer(result);
    *prediction = (struct learnd_prediction){.low = answer.low,
                                             .high = answer.high,
                                             .probability = answer.probability,
                                             .novelty = answer.novelty};
    if (values_unpack(&answer.y, &link->zone, &prediction->y))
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
    begin(link, "drop", model, 0);
    return learnd_call(link, error);
}

bool learnd_ping(struct learnd_link *link, struct learnd_error *error)
{
    msgpack_pack_map(learnd_begin(link, "ping"), 0);
    return learnd_call(link, error);
}
