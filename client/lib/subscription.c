/* A link that only listens. It reads no more until its events have been taken, so a slow program
 * leaves the daemon without room, and is told what it missed. A quiet stream is no fault, but a
 * daemon that does not answer a ping counts as gone. One that is gone is tried again for as long as
 * the program goes on asking for events. */
#include "client/lib/subscription.h"

#include "client/lib/events.h"
#include "client/lib/link.h"
#include "proto/clock.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

struct learnd_subscription {
    struct learnd_link *link;
    struct buffer arguments;
    bool connected, pinged;
    int64_t due_ms; /* when silence calls for action, or the next attempt to reconnect is made */
    int pause_ms;
};

static void expect_word(struct learnd_subscription *subscription, bool pinged)
{
    subscription->pinged = pinged;
    subscription->due_ms = clock_ms() + subscription->link->channel.timeout_ms;
}

static bool subscribe(struct learnd_subscription *subscription, struct learnd_error *error)
{
    struct learnd_link *link = subscription->link;
    learnd_begin(link, "subscribe");
    buffer_append(&link->request, subscription->arguments.bytes, subscription->arguments.size);
    subscription->connected = learnd_call(link, error);
    expect_word(subscription, false);
    return subscription->connected;
}

static bool report_memory(struct learnd_error *error)
{
    struct error cause;
    error_set_memory(&cause);
    return link_report(&cause, error);
}

struct learnd_subscription *subscription_open(struct learnd_link *link, struct buffer *arguments,
                                              struct learnd_error *error)
{
    struct learnd_subscription *subscription =
        arguments->failed ? NULL : calloc(1, sizeof *subscription);
    if (!subscription) {
        learnd_close(link);
        report_memory(error);
        return NULL;
    }
    subscription->link = link;
    buffer_move(&subscription->arguments, arguments);
    if (subscribe(subscription, error))
        return subscription;
    learnd_unsubscribe(subscription);
    return NULL;
}

struct learnd_subscription *learnd_subscribe(const struct learnd_options *options,
                                             const struct learnd_interest *interest,
                                             struct learnd_error *error)
{
    struct buffer arguments = {0};
    struct learnd_link *link = learnd_connect_with(options, error);
    if (!link)
        return NULL;
    events_pack_interest(&arguments, interest);
    struct learnd_subscription *subscription = subscription_open(link, &arguments, error);
    buffer_free(&arguments);
    return subscription;
}

void learnd_unsubscribe(struct learnd_subscription *subscription)
{
    if (!subscription)
        return;
    learnd_close(subscription->link);
    buffer_free(&subscription->arguments);
    free(subscription);
}

static bool ping(struct learnd_link *link)
{
    msgpack_pack_map(learnd_begin(link, "ping"), 0);
    return link->request.failed
               ? FAIL_MEMORY(&link->breakage)
               : channel_write(&link->channel, buffer_text(&link->request), &link->breakage);
}

/* Waits for bytes, or acts on their absence. False if the connection is lost. */
static bool attend(struct learnd_subscription *subscription, int64_t deadline_ms)
{
    struct learnd_link *link = subscription->link;
    int wait_ms = clock_ms_until(MIN(deadline_ms, subscription->due_ms));
    bool spoke = channel_has_input(&link->channel, wait_ms);
    if (!spoke && clock_ms_until(subscription->due_ms) > 0)
        return true;
    bool probe = !spoke && !subscription->pinged;
    expect_word(subscription, probe);
    return probe ? ping(link) : channel_read(&link->channel, 0, &link->breakage);
}

static void plan_attempt(struct learnd_subscription *subscription)
{
    channel_close(&subscription->link->channel);
    subscription->link->state = LINK_BROKEN;
    subscription->connected = false;
    subscription->pause_ms = redial_longer_pause(subscription->pause_ms);
    subscription->due_ms = clock_ms() + subscription->pause_ms;
}

static bool receive(struct learnd_subscription *subscription, int64_t deadline_ms,
                    struct learnd_event *event, struct learnd_error *error)
{
    struct learnd_link *link = subscription->link;
    enum frame_state state = inbox_take_event(&link->inbox, &link->channel, &link->breakage);
    if (state == FRAME_PARTIAL)
        state = attend(subscription, deadline_ms)
                    ? inbox_take_event(&link->inbox, &link->channel, &link->breakage)
                    : FRAME_BROKEN;
    if (state == FRAME_BROKEN) {
        plan_attempt(subscription);
        *event = events_local(LEARND_DISCONNECTED);
        event->cause = link->breakage.message;
    }
    if (state != FRAME_WHOLE)
        return true;
    subscription->pause_ms = 0;
    return events_unpack(link->inbox.event, &link->inbox.zone, event) || report_memory(error);
}

static bool reconnect(struct learnd_subscription *subscription, int64_t deadline_ms,
                      struct learnd_event *event, struct learnd_error *error)
{
    poll(NULL, 0, clock_ms_until(MIN(deadline_ms, subscription->due_ms)));
    if (clock_ms_until(subscription->due_ms) > 0)
        return true;
    if (link_revive(subscription->link, error) && subscribe(subscription, error)) {
        *event = events_local(LEARND_RECONNECTED);
        return true;
    }
    plan_attempt(subscription);
    return link_failed_with(error, ERROR_CONNECTION) || link_failed_with(error, ERROR_BAD_ADDRESS);
}

bool learnd_next_event(struct learnd_subscription *subscription, int wait_ms,
                       struct learnd_event *event, struct learnd_error *error)
{
    int64_t deadline_ms = wait_ms < 0 ? INT64_MAX : clock_ms() + wait_ms;
    *event = events_local(LEARND_NO_EVENT);
    do {
        if (!(subscription->connected ? receive : reconnect)(subscription, deadline_ms, event,
                                                             error))
            return false;
    } while (event->kind == LEARND_NO_EVENT && clock_ms() < deadline_ms);
    return true;
}
