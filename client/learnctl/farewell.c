#include "client/learnctl/farewell.h"

#include "proto/text.h"

#include <signal.h>

static void (*volatile last_act)(void);

/* Dying of the signal itself lets a calling shell stop its script too. */
static void act_and_die(int number)
{
    last_act();
    signal(number, SIG_DFL);
    raise(number);
}

void farewell_arrange(void (*act)(void))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    last_act = act;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], act_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}
