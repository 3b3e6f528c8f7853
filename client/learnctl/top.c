/* learnctl top: the fleet at a glance, kept up to date in a terminal, or once for a pipe. */
#include "client/learnctl/commands.h"
#include "client/learnctl/json.h"
#include "client/learnctl/screen.h"
#include "proto/clock.h"

#include <limits.h>
#include <locale.h>
#include <sys/param.h>

enum {
    MODELS_IN_A_FRAME = 20,
    TICK_MS = 1000,    /* ages move on, and a daemon that is gone is tried again */
    PATIENCE_MS = 5000 /* keys wait while the daemon is silent */
};

static void put_plain(struct board *board, int line, int column, const struct caption *caption,
                      enum tone tone)
{
    (void)tone;
    for (; board->line < line; board->line++, board->column = 0)
        putchar('\n');
    printf("%*s%s", column - board->column, "", caption->string);
    board->column = column + caption->width;
}

static void print_frame(const struct survey *survey, const struct invocation *given)
{
    struct board board = {
        .width = INT_MAX, .height = BOARD_HEAD_LINES + MODELS_IN_A_FRAME, .put = put_plain};
    board_draw(&board, survey, given);
    putchar('\n');
}

static void print_json_totals(const struct totals *totals)
{
    json_t *verdicts = json_object();
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(verdicts, verdict_word(verdict),
                            json_integer((json_int_t)totals->verdicts[verdict]));
    json_print(json_pack("{sI sI sI so}", "models", (json_int_t)totals->models, "seen",
                         (json_int_t)totals->seen, "drifts", (json_int_t)totals->drifts, "verdicts",
                         verdicts));
}

static void watch(struct survey *survey, struct session *session)
{
    bool fresh = true;
    learnd_on_reconnect(session->link, NULL, NULL); /* stderr would spoil the screen */
    for (;;) {
        struct board board = screen_board();
        board.trouble = fresh ? NULL : session->error.message;
        board_draw(&board, survey, session->given);
        if (!screen_wait(MIN(clock_ms_until(survey->worst_due_ms), TICK_MS)))
            return;
        if (clock_ms_until(survey->worst_due_ms) > 0)
            continue;
        fresh = survey_update(survey, session);
        if (!fresh)
            survey->worst_due_ms = clock_ms() + TICK_MS;
    }
}

bool command_top(struct session *session)
{
    struct survey survey = {0};
    setlocale(LC_CTYPE, "");
    session->usual_timeout_ms = PATIENCE_MS;
    if (!survey_update(&survey, session))
        return false;
    if (session->given->json) {
        print_json_totals(&survey.totals);
    } else if (screen_open()) {
        watch(&survey, session);
        screen_close();
    } else {
        print_frame(&survey, session->given);
    }
    survey_free(&survey);
    return true;
}
