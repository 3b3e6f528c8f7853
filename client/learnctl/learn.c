/* learnctl learn: reads samples into batches, and sends one when it is full or the input pauses.
 * A model that does not exist yet is made once there is a batch: from its template, if it has one.
 */
#include "client/learnctl/commands.h"
#include "client/learnctl/progress.h"
#include "client/learnctl/resume.h"
#include "client/learnctl/score.h"
#include "client/learnctl/show.h"
#include "client/learnctl/task.h"
#include "client/learnctl/template.h"
#include "client/learnctl/upload.h"
#include "client/lib/numbering.h"
#include "proto/clock.h"

#include <inttypes.h>

/* How long a slow pipe's first row waits for others to help in guessing the task. */
enum { GUESSING_MS = 1000 };

enum { SKIPS_NAMED = 3 };

struct lesson {
    struct session *session;
    struct samples samples;
    struct batch batch;
    struct upload upload;
    struct refusals refusals;
    struct progress progress;
    uint64_t skipped; /* for want of a label */
    uint64_t skipped_lines[SKIPS_NAMED];
    const char *template_task; /* NULL unless the model is to come from a template */
    bool model_exists, begun;
    int64_t guess_by_ms;
};

static bool find_template(struct lesson *lesson)
{
    struct session *session = lesson->session;
    const struct invocation *given = session->given;
    struct prospect prospect;
    if (!template_foresee(session, &prospect))
        return session_failed_with(session, ERROR_NO_SUCH_MODEL);
    lesson->template_task = prospect.task;
    return !given->task || strcmp(prospect.task, given->task) == 0 ||
           FAIL(&session->error, ERROR_BAD_OPTION,
                "the template for model %s has task %s, not %s; leave out --task, or make the "
                "model first with `learnctl create`",
                QUOTE(text_of(given->model)), prospect.task, QUOTE(text_of(given->task)));
}

static void warn_unless_sparse(const struct lesson *lesson, const msgpack_object *options)
{
    msgpack_object sparse = reply_value(options, "sparse");
    if (lesson->samples.sparse && !(sparse.type == MSGPACK_OBJECT_BOOLEAN && sparse.via.boolean))
        complain("model %s was made without sparse=true, so it takes an absent feature for missing "
                 "where LIBSVM means 0",
                 QUOTE(text_of(lesson->session->given->model)));
}

static bool find_model(struct lesson *lesson)
{
    struct session *session = lesson->session;
    const struct invocation *given = session->given;
    const msgpack_object *status = session_ask(session, "status");
    if (!status)
        return session_failed_with(session, ERROR_NO_SUCH_MODEL) && find_template(lesson);
    struct text task = reply_text(value_find(status, "options"), "task");
    warn_unless_sparse(lesson, value_find(status, "options"));
    lesson->model_exists = true;
    return !given->task || text_is(task, given->task) ||
           FAIL(&session->error, ERROR_MODEL_EXISTS,
                "model %s exists with task %s, not %s; drop it, or choose another name",
                QUOTE(text_of(given->model)), QUOTE(task), QUOTE(text_of(given->task)));
}

static void announce(const struct lesson *lesson, struct guess guess)
{
    const struct invocation *given = lesson->session->given;
    FILE *out = given->json ? stderr : stdout;
    fprintf(out, "Created model %s to %s", QUOTE(text_of(given->model)), guess.task);
    if (lesson->template_task)
        fputs(", from its template", out);
    else if (guess.reason)
        fprintf(out, ", since %s %s (--task overrides this)",
                QUOTE(samples_target(&lesson->samples)), guess.reason);
    fputs(".\n", out);
    fflush(out);
}

static bool create_model(struct lesson *lesson)
{
    struct session *session = lesson->session;
    bool templated = lesson->template_task;
    struct guess guess = {templated ? lesson->template_task : session->given->task, NULL};
    if (!guess.task && !task_guess(&lesson->batch, &guess, &session->error))
        return false;
    bool sparse = lesson->samples.sparse && !templated;
    struct buffer *out = session_begin(session, "create", (size_t)!templated + sparse);
    if (!templated) {
        pack_string(out, "task");
        pack_string(out, guess.task);
    }
    if (sparse) {
        pack_string(out, "sparse");
        pack_bool(out, true);
    }
    const msgpack_object *options = session_call(session);
    if (!options)
        return false;
    warn_unless_sparse(lesson, options);
    announce(lesson, guess);
    lesson->model_exists = true;
    return true;
}

static bool may_never_end(const struct source *source)
{
    return source->file && source->lines.bytes_in_all == 0 && !source->lines.exhausted;
}

static bool begin(struct lesson *lesson)
{
    const char *given = lesson->session->given->source;
    char drawn[NUMBERING_NAME_SIZE];
    if (!(lesson->model_exists || create_model(lesson)) ||
        !(given || numbering_draw_name(drawn, &lesson->session->error)) ||
        !upload_begin(&lesson->upload, given ? given : drawn, lesson->samples.fingerprint))
        return false;
    resume_arm(given ? NULL : drawn);
    if (may_never_end(lesson->samples.source) && !lesson->session->given->json) {
        samples_describe(&lesson->samples, stdout);
        fflush(stdout);
    }
    return true;
}

/* Sends the batch, and waits for the replies if the input has paused or a refusal is to be told. */
static bool flush(struct lesson *lesson, bool paused)
{
    if (lesson->batch.count > 0) {
        if (!(lesson->begun || begin(lesson)) || !upload_send(&lesson->upload, &lesson->batch))
            return false;
        lesson->begun = true;
        batch_clear(&lesson->batch);
    }
    if ((paused || refusals_are_due(&lesson->refusals)) && !upload_settle(&lesson->upload))
        return false;
    if (refusals_are_due(&lesson->refusals)) {
        progress_erase(&lesson->progress);
        refusals_report(&lesson->refusals);
    }
    if (lesson->begun)
        progress_draw(&lesson->progress, lesson->samples.source, lesson->samples.count, paused);
    return true;
}

static bool take(struct lesson *lesson, const struct sample *sample)
{
    if (sample->y.type == MSGPACK_OBJECT_NIL) {
        if (lesson->skipped++ < SKIPS_NAMED)
            lesson->skipped_lines[lesson->skipped - 1] = sample->place.line;
        return true;
    }
    if (!lesson->model_exists && lesson->batch.count == 0)
        lesson->guess_by_ms = clock_ms() + GUESSING_MS;
    batch_add(&lesson->batch, sample);
    return !batch_is_full(&lesson->batch) || flush(lesson, false);
}

static int patience_ms(const struct lesson *lesson)
{
    if (lesson->batch.count == 0 && lesson->upload.in_flight == 0 &&
        !refusals_are_due(&lesson->refusals))
        return WAIT_FOR_EVER;
    bool guessing =
        !lesson->model_exists && !lesson->template_task && !lesson->session->given->task;
    return guessing ? clock_ms_until(lesson->guess_by_ms) : 0;
}

static bool learn_all(struct lesson *lesson)
{
    for (bool going = true; going;) {
        struct sample sample;
        struct error error;
        switch (samples_next(&lesson->samples, patience_ms(lesson), &sample, &error)) {
        case STEP_ROW:
            going = take(lesson, &sample);
            break;
        case STEP_BAD_ROW:
            refusals_add(&lesson->refusals, sample.place, text_of(error_word(error.code)),
                         text_of(error.message));
            break;
        case STEP_IDLE:
            going = flush(lesson, true);
            break;
        case STEP_END:
            return flush(lesson, true);
        case STEP_FAILED:
            /* Either no row is learnt or all before the fault, so the user knows where to go on. */
            if (!lesson->begun || flush(lesson, true))
                lesson->session->error = error;
            return false;
        }
    }
    return false;
}

/* After a failure: counts the replies that can still be had, and says how far it got. */
static void report_interruption(struct lesson *lesson)
{
    struct error cause = lesson->session->error;
    upload_settle(&lesson->upload);
    lesson->session->error = cause;
    upload_reconcile(&lesson->upload);
    uint64_t learned = lesson->upload.learned, unanswered = upload_unanswered(&lesson->upload);
    refusals_conclude(&lesson->refusals);
    if (unanswered > 0)
        complain("stopped after learning %s row%s; %s more may have been learnt", COUNT(learned),
                 PLURAL(learned), COUNT(unanswered));
    else if (lesson->begun)
        complain("stopped after learning %s row%s", COUNT(learned), PLURAL(learned));
}

static bool check_any_learnt(struct lesson *lesson)
{
    struct error *error = &lesson->session->error;
    if (lesson->upload.learned + lesson->upload.duplicates > 0)
        return true;
    resume_disarm();
    if (lesson->refusals.count > 0)
        error_set(error, ERROR_BAD_REQUEST, "nothing was learnt");
    else if (lesson->skipped > 0)
        error_set(error, ERROR_BAD_LABEL, "nothing was learnt: no row has a value for %s",
                  QUOTE(samples_target(&lesson->samples)));
    else
        error_set(error, ERROR_BAD_REQUEST, "there are no rows");
    source_locate(lesson->samples.source, 0, error);
    return false;
}

/* Input that starts as an earlier one did, yet is shorter, is not that one grown. */
static bool check_same_input(struct lesson *lesson)
{
    const struct upload *upload = &lesson->upload;
    if (upload->numbered >= upload->taken_before)
        return true;
    resume_disarm();
    return FAIL(&lesson->session->error, ERROR_BAD_REQUEST,
                "nothing was learnt: %s rows were sent under this --source before, and the input "
                "has only %s; if these are other rows, give them another --source",
                COUNT(upload->taken_before), COUNT(upload->numbered));
}

static void print_json_totals(const struct lesson *lesson)
{
    const struct upload *upload = &lesson->upload;
    json_print(json_pack("{sI sI sO sI sI sI}", "learned", (json_int_t)upload->learned,
                         "duplicates", (json_int_t)upload->duplicates, "refused",
                         lesson->refusals.earliest, "seen", (json_int_t)upload->seen,
                         "refused_count", (json_int_t)lesson->refusals.count, "skipped",
                         (json_int_t)lesson->skipped));
}

static void print_skipped(const struct lesson *lesson)
{
    printf("; skipped %s without %s (line%s", COUNT(lesson->skipped),
           QUOTE(samples_target(&lesson->samples)), PLURAL(lesson->skipped));
    for (size_t i = 0; i < SKIPS_NAMED && i < lesson->skipped; i++)
        printf("%s %" PRIu64, i > 0 ? "," : "", lesson->skipped_lines[i]);
    fputs(lesson->skipped > SKIPS_NAMED ? ", ...)" : ")", stdout);
}

static void print_totals(const struct lesson *lesson)
{
    uint64_t learned = lesson->upload.learned;
    double seconds = progress_seconds(&lesson->progress);
    printf("Learnt %s row%s", COUNT(learned), PLURAL(learned));
    if (lesson->samples.source->file)
        printf(" in %.2f s (%s a second)", seconds, COUNT((uint64_t)((double)learned / seconds)));
    if (lesson->upload.duplicates > 0 && lesson->session->given->source)
        printf("; skipped %s that source %s had sent before", COUNT(lesson->upload.duplicates),
               QUOTE(text_of(lesson->session->given->source)));
    if (lesson->skipped > 0)
        print_skipped(lesson);
    if (lesson->refusals.count > 0)
        printf("; refused %s", COUNT(lesson->refusals.count));
    if (lesson->upload.seen > learned)
        printf("; the model has seen %s", COUNT(lesson->upload.seen));
    puts(".");
}

static bool conclude(struct lesson *lesson)
{
    upload_reconcile(&lesson->upload);
    refusals_conclude(&lesson->refusals);
    samples_warn(&lesson->samples);
    if (!check_any_learnt(lesson) || !check_same_input(lesson))
        return false;
    if (lesson->session->given->json) {
        print_json_totals(lesson);
        return true;
    }
    print_totals(lesson);
    samples_describe(&lesson->samples, stdout);
    if (!lesson->samples.source->file)
        return true;
    const msgpack_object *status = session_ask(lesson->session, "status");
    if (status)
        score_print(status);
    return status;
}

static bool teach(struct lesson *lesson)
{
    lesson->refusals = refusals_new(lesson->samples.source);
    lesson->upload.session = lesson->session;
    lesson->upload.refusals = &lesson->refusals;
    lesson->progress = progress_start(lesson->samples.source);
    lesson->session->progress = &lesson->progress;
    bool finished = find_model(lesson) && learn_all(lesson);
    progress_erase(&lesson->progress);
    if (!finished)
        report_interruption(lesson);
    bool done = finished && conclude(lesson);
    lesson->session->progress = NULL;
    refusals_free(&lesson->refusals);
    batch_free(&lesson->batch);
    return done;
}

bool command_learn(struct session *session)
{
    struct lesson lesson = {.session = session};
    if (!samples_open(&lesson.samples, session->given, &session->error))
        return false;
    bool done = teach(&lesson);
    samples_close(&lesson.samples);
    return done;
}
