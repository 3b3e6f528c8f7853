/* learnctl explain: the features by importance, or each one's share in one prediction. */
#include "client/learnctl/answers.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/read/samples.h"
#include "client/learnctl/show.h"

#include <math.h>

enum { MOST_LINES = 40, BAR_WIDTH = 30 };

static uint32_t lines_for(msgpack_object_map ranking)
{
    return ranking.size < MOST_LINES ? ranking.size : MOST_LINES;
}

static double value_at(msgpack_object_map ranking, uint32_t i)
{
    double value;
    return value_number(&ranking.ptr[i].val, &value) ? value : 0;
}

/* The largest comes first. Importance is in percent, and a share has a sign. */
static void print_ranking(msgpack_object_map ranking, bool percent)
{
    int width = 0;
    for (uint32_t i = 0; i < lines_for(ranking); i++)
        width = wider(width, show_value(NULL, &ranking.ptr[i].key));
    for (uint32_t i = 0; i < lines_for(ranking); i++) {
        double value = value_at(ranking, i);
        fputs("  ", stdout);
        show_padded(&ranking.ptr[i].key, width);
        printf(percent ? " %6.1f%%" : " %+11.4g", percent ? 100 * value : value);
        for (int cell = 1; cell <= fabs(value / value_at(ranking, 0)) * BAR_WIDTH + 0.5; cell++)
            printf("%s%c", cell == 1 ? "  " : "", percent ? '#' : value > 0 ? '+' : '-');
        putchar('\n');
    }
    if (ranking.size > MOST_LINES)
        printf("  and %s more; --json lists them all\n", COUNT(ranking.size - MOST_LINES));
}

static void print_importance(const struct invocation *given, const msgpack_object *result)
{
    if (answer_say_if_untaught(given, result))
        return;
    printf("What moves the predictions of model %s:\n\n", QUOTE(text_of(given->model)));
    print_ranking(reply_entries(value_find(result, "importance")), true);
}

static void print_shares(const struct invocation *given, const msgpack_object *result)
{
    msgpack_object y = reply_value(result, "y");
    const msgpack_object *probability = value_find(result, "probability");
    if (answer_say_if_untaught(given, result))
        return;
    fputs("It predicts ", stdout);
    show_value(stdout, &y);
    if (probability)
        printf(", with probability %.3f", reply_number(result, "probability"));
    printf(". With every feature missing, %s would be %s. The difference:\n\n",
           probability ? "that probability" : "it", NUMBER(reply_number(result, "base"), 6));
    print_ranking(reply_entries(value_find(result, "shares")), false);
}

static bool explain_row(struct session *session, struct samples *samples)
{
    struct sample sample;
    if (samples_next(samples, WAIT_FOR_EVER, &sample, &session->error) != STEP_ROW)
        return false;
    session_begin_row(session, "explain", sample.x, 0);
    const msgpack_object *result = session_show(session, print_shares);
    answer_warn_of_unknown(result);
    return result;
}

bool command_explain(struct session *session)
{
    if (session->given->operands.count == 0) {
        session_begin(session, "explain", 0);
        return session_show(session, print_importance);
    }
    struct samples samples;
    if (!samples_open(&samples, session->given, &session->error))
        return false;
    bool done = explain_row(session, &samples);
    samples_close(&samples);
    return done;
}
