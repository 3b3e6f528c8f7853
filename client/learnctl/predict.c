/* learnctl predict: one line of output for each row of input, in order, whatever the row holds. */
#include "client/learnctl/answers.h"
#include "client/learnctl/batch.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/refusals.h"
#include "client/learnctl/show.h"
#include "client/learnctl/template.h"

#include <unistd.h>

enum { MOST_RESULT_KEYS = 8 };

struct inquiry {
    struct session *session;
    struct samples *samples;
    struct answer_format format;
    struct batch batch;
    struct refusals refusals;
    bool warned;
};

static void refuse(struct inquiry *inquiry, struct place place, const char *code,
                   const char *message)
{
    answer_print_gap(inquiry->format, code, message);
    refusals_add(&inquiry->refusals, place, text_of(code), text_of(message));
    refusals_report(&inquiry->refusals);
}

/* A result for many rows has an array wherever the result for one has a value. */
static void print_row(struct inquiry *inquiry, const msgpack_object *result, size_t row)
{
    msgpack_object_map all = reply_entries(result);
    const msgpack_object *unknown = value_find(result, "unknown");
    msgpack_object_kv entries[MOST_RESULT_KEYS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.size && count < MOST_RESULT_KEYS; i++) {
        msgpack_object_kv entry = all.ptr[i];
        if (entry.val.type == MSGPACK_OBJECT_ARRAY && row < entry.val.via.array.size)
            entry.val = entry.val.via.array.ptr[row];
        if (&all.ptr[i].val != unknown)
            entries[count++] = entry;
    }
    answer_print_line(inquiry->format,
                      &(msgpack_object){MSGPACK_OBJECT_MAP, {.map = {count, entries}}});
}

static bool rows_are_to_blame(const struct session *session)
{
    return session_failed_with(session, ERROR_BAD_FEATURE) ||
           session_failed_with(session, ERROR_LIMIT_EXCEEDED) ||
           session_failed_with(session, ERROR_DIVERGED);
}

static bool predict_alone(struct inquiry *inquiry, size_t row)
{
    struct session *session = inquiry->session;
    session_begin_row(session, "predict", batch_rows(&inquiry->batch, row, 1), 0);
    const msgpack_object *result = session_call(session);
    inquiry->warned = inquiry->warned || answer_warn_of_unknown(result);
    if (result)
        answer_print_line(inquiry->format, result);
    else if (rows_are_to_blame(session))
        refuse(inquiry, inquiry->batch.places[row], session->failure.code,
               session->failure.message);
    else
        return false;
    return true;
}

/* One bad row fails a whole request, so a failed range is halved until that row is alone. */
static bool predict_range(struct inquiry *inquiry, size_t first, size_t count)
{
    if (count <= 1)
        return count == 0 || predict_alone(inquiry, first);
    batch_pack_rows(&inquiry->batch, first, count, session_begin(inquiry->session, "predict", 1));
    const msgpack_object *result = session_call(inquiry->session);
    if (!result)
        return rows_are_to_blame(inquiry->session) && predict_range(inquiry, first, count / 2) &&
               predict_range(inquiry, first + count / 2, count - count / 2);
    inquiry->warned = inquiry->warned || answer_warn_of_unknown(result);
    for (size_t row = 0; row < count; row++)
        print_row(inquiry, result, row);
    return true;
}

static bool flush(struct inquiry *inquiry)
{
    struct error *error = &inquiry->session->error;
    bool answered = inquiry->batch.rows.failed ? FAIL_MEMORY(error)
                                               : predict_range(inquiry, 0, inquiry->batch.count);
    batch_clear(&inquiry->batch);
    return answered && show_flush(error);
}

static bool predict_all(struct inquiry *inquiry)
{
    for (enum step step = STEP_ROW; step != STEP_END;) {
        struct sample sample;
        struct error error;
        step =
            samples_next(inquiry->samples, step == STEP_IDLE ? WAIT_FOR_EVER : 0, &sample, &error);
        if (step == STEP_ROW)
            batch_add(&inquiry->batch, &sample);
        if ((step != STEP_ROW || batch_is_full(&inquiry->batch)) && !flush(inquiry))
            return false;
        if (step == STEP_BAD_ROW)
            refuse(inquiry, sample.place, error_word(error.code), error.message);
        if (step == STEP_FAILED) {
            inquiry->session->error = error;
            return false;
        }
    }
    return true;
}

static bool print_header(struct session *session, struct answer_format *format)
{
    struct prospect prospect;
    const msgpack_object *options = value_find(session_ask(session, "status"), "options");
    if (options) {
        format->classify = text_is(reply_text(options, "task"), "classify");
        format->quantiles = reply_array(options, "quantiles").size;
    } else if (session_failed_with(session, ERROR_NO_SUCH_MODEL) &&
               template_foresee(session, &prospect)) {
        format->classify = strcmp(prospect.task, "classify") == 0;
        format->quantiles = prospect.quantiles;
        options = prospect.quantiles > 0 ? template_options(session) : NULL;
    } else {
        return false;
    }
    answer_print_header(*format, reply_array(options, "quantiles"));
    return true;
}

static bool predict_file(struct session *session, struct samples *samples)
{
    struct inquiry inquiry = {
        .session = session,
        .samples = samples,
        .format = {.json = session->given->json || samples->source->format == FORMAT_JSONL,
                   .terminal = isatty(STDOUT_FILENO)},
    };
    if (!print_header(session, &inquiry.format))
        return false;
    if (isatty(STDERR_FILENO))
        samples_describe_format(samples, stderr);
    inquiry.refusals = refusals_new(samples->source);
    bool done = predict_all(&inquiry);
    refusals_conclude(&inquiry.refusals);
    samples_warn(samples);
    if (done && samples->count > 0 && inquiry.refusals.count == samples->count)
        done = FAIL(&session->error, ERROR_BAD_REQUEST, "no row could be predicted");
    refusals_free(&inquiry.refusals);
    batch_free(&inquiry.batch);
    return done;
}

static bool predict_one(struct session *session, struct samples *samples)
{
    struct sample sample;
    if (samples_next(samples, WAIT_FOR_EVER, &sample, &session->error) != STEP_ROW)
        return false;
    const char *id = session->given->id;
    struct buffer *out = session_begin_row(session, "predict", sample.x, id != NULL);
    if (id) {
        msgpack_object typed = cell_read_id(text_of(id));
        pack_string(out, "id");
        pack_value(out, &typed);
    }
    const msgpack_object *result = session_show(session, answer_print_sentence);
    answer_warn_of_unknown(result);
    return result;
}

bool command_predict(struct session *session)
{
    struct samples samples;
    if (!samples_open(&samples, session->given, &session->error))
        return false;
    bool done = (samples.source->file ? predict_file : predict_one)(session, &samples);
    samples_close(&samples);
    return done;
}
