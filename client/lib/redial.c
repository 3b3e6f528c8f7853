#include "client/lib/redial.h"

#include "proto/clock.h"

#include <poll.h>
#include <sys/param.h>

enum { FIRST_PAUSE_MS = 5, LONGEST_PAUSE_MS = 500 };

static void begin_outage(struct redial *plan, int timeout_ms, const struct error *cause)
{
    plan->deadline_ms = clock_ms() + timeout_ms;
    plan->pause_ms = 0;
    if (plan->notice)
        plan->notice(plan->context, cause->message);
}

/* False once the time is up. */
static bool back_off(struct redial *plan)
{
    int left_ms = clock_ms_until(plan->deadline_ms);
    poll(NULL, 0, MIN(plan->pause_ms, left_ms));
    plan->pause_ms = MIN(MAX(2 * plan->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    return left_ms > 0;
}

bool redial(struct redial *plan, struct channel *channel, struct error *cause)
{
    if (plan->deadline_ms == 0)
        begin_outage(plan, channel->timeout_ms, cause);
    while (back_off(plan))
        if (channel_open(channel, plan->address, clock_ms_until(plan->deadline_ms), cause))
            return true;
    cause->code = ERROR_CONNECTION;
    error_prefix(cause, "the connection was lost, and did not come back in %g s",
                 channel->timeout_ms / 1e3);
    return false;
}
