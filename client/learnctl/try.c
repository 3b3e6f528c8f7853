/* learnctl try: reads the input once, and has every rule learn it, without a daemon. Rows go in
 * batches as they do in `learn`, so that the task is guessed from the same ones. */
#include "client/learnctl/commands.h"
#include "client/learnctl/findings.h"
#include "client/learnctl/refusals.h"
#include "client/learnctl/show.h"
#include "client/learnctl/task.h"
#include "proto/clock.h"
#include "proto/frame.h"

#include <signal.h>

enum { TICK_MS = 100 };

struct tryout {
    const struct invocation *given;
    struct error *error;
    struct samples samples;
    struct batch batch;
    struct refusals refusals;
    struct progress progress;
    struct guess guess;
    struct trial *trial; /* NULL until the task is known */
    msgpack_zone *row_zone, *label_zone;
    uint64_t learned, skipped;
    int64_t next_tick_ms;
    bool interrupted;
};

static bool begin(struct tryout *tryout)
{
    tryout->guess.task = tryout->given->task;
    return (tryout->guess.task || task_guess(&tryout->batch, &tryout->guess, tryout->error)) &&
           (tryout->trial = trial_new(tryout->guess.task, tryout->samples.sparse, tryout->error));
}

static void refuse(struct tryout *tryout, struct place place, const struct error *cause)
{
    refusals_add(&tryout->refusals, place, text_of(error_word(cause->code)),
                 text_of(cause->message));
}

static bool learn_batch(struct tryout *tryout)
{
    struct batch *batch = &tryout->batch;
    struct text rows = buffer_text(&batch->rows), labels = buffer_text(&batch->labels);
    if (batch->rows.failed || batch->labels.failed)
        return FAIL_MEMORY(tryout->error);
    if (batch->count > 0 && !tryout->trial && !begin(tryout))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        msgpack_object x, y;
        if (!frame_decode(&rows, tryout->row_zone, &x, tryout->error) ||
            !frame_decode(&labels, tryout->label_zone, &y, tryout->error))
            return false;
        if (trial_learn(tryout->trial, &x, y, tryout->error))
            tryout->learned++;
        else
            refuse(tryout, batch->places[i], tryout->error);
    }
    batch_clear(batch);
    return true;
}

static bool take(struct tryout *tryout, const struct sample *sample)
{
    if (sample->y.type == MSGPACK_OBJECT_NIL)
        tryout->skipped++;
    else
        batch_add(&tryout->batch, sample);
    return !batch_is_full(&tryout->batch) || learn_batch(tryout);
}

/* Ctrl-C is held back and looked for now and then, so that it ends the input and not the report. */
static void hold_interrupt(sigset_t *usual)
{
    sigset_t held;
    struct sigaction action;
    sigemptyset(&held);
    if (sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(&held, SIGINT);
    sigprocmask(SIG_BLOCK, &held, usual);
}

static void tick(struct tryout *tryout)
{
    sigset_t pending;
    tryout->next_tick_ms = clock_ms() + TICK_MS;
    tryout->interrupted = sigpending(&pending) == 0 && sigismember(&pending, SIGINT);
    progress_draw(&tryout->progress, tryout->samples.source, tryout->samples.count, true);
}

static bool learn_all(struct tryout *tryout)
{
    for (enum step step = STEP_IDLE; step != STEP_END && !tryout->interrupted;) {
        struct sample sample;
        step = samples_next(&tryout->samples, TICK_MS, &sample, tryout->error);
        if (step == STEP_FAILED || (step == STEP_ROW && !take(tryout, &sample)))
            return false;
        if (step == STEP_BAD_ROW)
            refuse(tryout, sample.place, tryout->error);
        if (clock_ms() >= tryout->next_tick_ms)
            tick(tryout);
    }
    return learn_batch(tryout);
}

static bool check_any_learnt(const struct tryout *tryout)
{
    if (tryout->learned > 0)
        return true;
    error_set(tryout->error, ERROR_BAD_REQUEST, "there is nothing to try: %s",
              tryout->refusals.count > 0 ? "every row with a label was refused"
              : tryout->skipped > 0      ? "no row has a label"
                                         : "there are no rows");
    source_locate(tryout->samples.source, 0, tryout->error);
    return false;
}

static void print_totals(const struct tryout *tryout)
{
    printf("Tried %s row%s in %.2f s", COUNT(tryout->learned), PLURAL(tryout->learned),
           progress_seconds(&tryout->progress));
    if (tryout->interrupted)
        fputs(", until interrupted", stdout);
    if (tryout->skipped > 0)
        printf("; skipped %s without a label", COUNT(tryout->skipped));
    if (tryout->refusals.count > 0)
        printf("; refused %s", COUNT(tryout->refusals.count));
    printf(".\nThe task is to %s", tryout->guess.task);
    if (tryout->guess.reason)
        printf(", since %s %s (--task overrides this)", QUOTE(samples_target(&tryout->samples)),
               tryout->guess.reason);
    puts(".");
}

static json_t *totals_json(const struct tryout *tryout)
{
    return needed(json_pack("{sI sI sI sO}", "learned", (json_int_t)tryout->learned, "skipped",
                            (json_int_t)tryout->skipped, "refused_count",
                            (json_int_t)tryout->refusals.count, "refused",
                            tryout->refusals.earliest));
}

static bool report(struct tryout *tryout)
{
    struct findings findings = findings_draw(tryout->trial);
    if (tryout->given->json) {
        json_t *all = findings_json(&findings);
        json_object_update_new(all, totals_json(tryout));
        json_print(all);
    } else {
        print_totals(tryout);
        samples_describe(&tryout->samples, stdout);
        findings_print(&findings, tryout->given, tryout->samples.sparse);
    }
    findings_free(&findings);
    return show_flush(tryout->error);
}

static bool run(struct tryout *tryout)
{
    sigset_t usual;
    hold_interrupt(&usual);
    bool finished = learn_all(tryout);
    progress_erase(&tryout->progress);
    refusals_conclude(&tryout->refusals);
    if (finished)
        samples_warn(&tryout->samples);
    bool done = finished && check_any_learnt(tryout) && report(tryout);
    sigprocmask(SIG_SETMASK, &usual, NULL); /* dying of Ctrl-C lets a calling script stop too */
    return done;
}

bool command_try(struct session *session)
{
    struct tryout tryout = {.given = session->given, .error = &session->error};
    if (!samples_open(&tryout.samples, session->given, &session->error))
        return false;
    tryout.refusals = refusals_new(tryout.samples.source);
    tryout.progress = progress_start(tryout.samples.source);
    tryout.row_zone = needed(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    tryout.label_zone = needed(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    bool done = run(&tryout);
    trial_free(tryout.trial);
    msgpack_zone_free(tryout.row_zone);
    msgpack_zone_free(tryout.label_zone);
    refusals_free(&tryout.refusals);
    batch_free(&tryout.batch);
    samples_close(&tryout.samples);
    return done;
}
