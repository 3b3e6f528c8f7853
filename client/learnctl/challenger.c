/* learnctl challenge, promote and dismiss. */
#include "client/learnctl/challenger.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/options.h"
#include "client/learnctl/show.h"
#include "client/learnctl/verdict.h"
#include "client/learnctl/versions.h"

#include <math.h>

static void advise(const char *purpose, const char *command, const struct invocation *given)
{
    printf("%s: ", purpose);
    show_command(command, given->model, NULL);
    putchar('\n');
}

static void print_challenged(const struct invocation *given, const msgpack_object *options)
{
    printf("Model %s has a new challenger, which learns the same samples from now on.\n",
           QUOTE(text_of(given->model)));
    options_print(options);
    advise("To compare the two", "status", given);
}

bool command_challenge(struct session *session)
{
    options_begin_request(session);
    return session_show(session, print_challenged);
}

static void print_promoted(const struct invocation *given, const msgpack_object *result)
{
    uint64_t seen = reply_count(result, "seen");
    printf("The challenger is now model %s; it has seen %s sample%s.\n",
           QUOTE(text_of(given->model)), COUNT(seen), PLURAL(seen));
    versions_print_undo(given, result);
}

bool command_promote(struct session *session)
{
    session_begin(session, "promote", 0);
    return session_show(session, print_promoted);
}

static void print_dismissed(const struct invocation *given, const msgpack_object *result)
{
    (void)result;
    printf("Dismissed the challenger of model %s.\n", QUOTE(text_of(given->model)));
}

bool command_dismiss(struct session *session)
{
    session_begin(session, "dismiss", 0);
    return session_show(session, print_dismissed);
}

static void print_bout(const char *title, const msgpack_object *bout, bool classifies)
{
    printf("  %-10s %11s %11s %11s\n", title, COUNT(reply_count(bout, "samples")),
           SCORE(reply_number(bout, "model"), classifies),
           SCORE(reply_number(bout, "challenger"), classifies));
}

static void print_comparison(const msgpack_object *challenger, bool classifies)
{
    if (reply_count(value_find(challenger, "score"), "samples") == 0)
        return;
    printf("\n  %-10s %11s %11s %11s\n", classifies ? "error rate" : "RMSE", "samples", "model",
           "challenger");
    print_bout("recent", value_find(challenger, "recent"), classifies);
    print_bout("overall", value_find(challenger, "score"), classifies);
    putchar('\n');
}

static void print_verdict(const struct invocation *given, const msgpack_object *challenger)
{
    struct text verdict = reply_text(challenger, "verdict");
    const msgpack_object *recent = value_find(challenger, "recent");
    if (text_is(verdict, "better")) {
        double ratio = reply_number(recent, "challenger") / reply_number(recent, "model");
        printf("The challenger is better, with %.0f%% less error.\n", floor(100 * (1 - ratio)));
        advise("To put it in the model's place", "promote", given);
    } else if (text_is(verdict, "worse")) {
        puts("The challenger is worse. It may yet catch up, if the model had a long head start.");
        advise("To be rid of it", "dismiss", given);
    } else {
        puts(reply_count(recent, "samples") < VERDICT_FEWEST_SAMPLES
                 ? "There are too few samples yet to compare the two."
                 : "Neither is clearly better: the difference could be chance.");
        advise("To look again after more samples", "status", given);
    }
}

void challenger_print(const struct invocation *given, const msgpack_object *status)
{
    const msgpack_object *challenger = value_find(status, "challenger");
    uint64_t refused = reply_count(challenger, "refused");
    if (!challenger)
        return;
    puts("\nIt has a challenger, which learns the same samples.");
    options_print(value_find(challenger, "options"));
    if (refused > 0)
        printf("The challenger refused %s sample%s that the model took.\n", COUNT(refused),
               PLURAL(refused));
    print_comparison(challenger, value_find(status, "classes"));
    print_verdict(given, challenger);
}
