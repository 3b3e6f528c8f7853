#include "client/learnctl/resume.h"

#include "client/learnctl/farewell.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* Composed beforehand, since a signal handler may do little more than write. It starts with a
 * newline, which on a terminal steps past the progress bar and the ^C. */
static char advice[128];
static volatile sig_atomic_t advice_size;
static bool on_terminal;

static bool say(bool on_new_line)
{
    size_t skipped = !on_new_line;
    return advice_size > 0 &&
           write(STDERR_FILENO, advice + skipped, (size_t)advice_size - skipped) > 0;
}

static void advise_on_signal(void)
{
    say(on_terminal);
}

void resume_arm(const char *drawn_source)
{
    advice_size =
        snprintf(advice, sizeof advice, "\nlearnctl: to resume, run the same command %s%s\n",
                 drawn_source ? "with --source " : "again", drawn_source ? drawn_source : "");
    on_terminal = isatty(STDERR_FILENO);
    farewell_arrange(advise_on_signal);
}

void resume_disarm(void)
{
    advice_size = 0;
}

void resume_advise(void)
{
    say(false);
}
