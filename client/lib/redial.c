#include "client/lib/redial.h"

#include "proto/clock.h"

#include <poll.h>
#include <sys/param.h>

enum { FIRST_PAUSE_MS = 5, LONGEST_PAUSE_MS = 500 };

void redial_begin_outage(struct redial *plan, int timeout_ms, const char *cause)
{
    if (plan->deadline_ms != 0)
        return;
    plan->deadline_ms = clock_ms() + timeout_ms;
    plan->pause_ms = 0;
    if (plan->notice)
        plan->notice(plan->context, cause);
}

int redial_longer_pause(int pause_ms)
{
    return MIN(MAX(2 * pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
}

int redial_pause(struct redial *plan)
{
    int left_ms = clock_ms_until(plan->deadline_ms);
    poll(NULL, 0, MIN(plan->pause_ms, left_ms));
    plan->pause_ms = redial_longer_pause(plan->pause_ms);
    return clock_ms_until(plan->deadline_ms);
}
