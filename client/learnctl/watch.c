/* learnctl watch: prints events as they come, until it is stopped or nobody reads them. */
#include "client/learnctl/bulletin.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/json.h"
#include "client/learnctl/options.h"
#include "client/learnctl/show.h"
#include "client/learnctl/template.h"
#include "client/lib/subscription.h"
#include "proto/clock.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { TICK_MS = 250 };

/* In doubt it says yes: a fault will come up again in subscribing. */
static bool any_model_fits(struct session *session)
{
    const char *model = session->given->model;
    if (!template_is_name(model))
        return session_ask(session, "status") || !session_failed_with(session, ERROR_NO_SUCH_MODEL);
    struct buffer *out = session_begin_about(session, "list", NULL, 2);
    pack_string(out, "prefix");
    pack_text(out, (struct text){model, strlen(model) - 1});
    pack_string(out, "limit");
    pack_count(out, 1);
    const msgpack_object *listed = session_call(session);
    return !listed || reply_count(listed, "total") > 0;
}

static struct learnd_subscription *subscribe(struct session *session)
{
    bool exists = any_model_fits(session);
    if (!session->link || session_failed_with(session, ERROR_CONNECTION))
        return NULL;
    options_begin_request(session);
    struct learnd_subscription *subscription =
        subscription_open(session->link, &session->arguments, &session->failure);
    session->link = NULL;
    if (subscription)
        complain("watching %s%s", QUOTE(text_of(session->given->model)),
                 exists ? "" : ", though there is no such model yet");
    else
        session_adopt_failure(session);
    return subscription;
}

static void report(const struct invocation *given, const struct learnd_event *event)
{
    if (event->kind == LEARND_DISCONNECTED)
        complain("%s; reconnecting", event->cause);
    else if (event->kind == LEARND_RECONNECTED)
        complain("watching again; what happened meanwhile is not shown");
    else if (event->fields && given->json)
        json_print(json_from_reply(event->fields));
    else if (event->fields)
        bulletin_print(event);
}

/* Without this, `watch | head -1` would last until another event came. */
static bool reader_has_left(void)
{
    return poll(&(struct pollfd){STDOUT_FILENO, 0, 0}, 1, 0) > 0;
}

static bool follow(struct session *session, struct learnd_subscription *subscription)
{
    int timeout_ms = session->given->link.timeout_ms;
    for (int64_t give_up_ms = INT64_MAX; clock_ms() < give_up_ms;) {
        struct learnd_event event;
        if (!learnd_next_event(subscription, TICK_MS, &event, &session->failure))
            return session_adopt_failure(session);
        if (event.kind != LEARND_NO_EVENT)
            give_up_ms = event.kind == LEARND_DISCONNECTED && timeout_ms ? clock_ms() + timeout_ms
                                                                         : INT64_MAX;
        else if (reader_has_left())
            return true;
        report(session->given, &event);
        if (!show_flush(&session->error))
            return false;
    }
    return FAIL(&session->error, ERROR_CONNECTION, "learnd did not come back in %g s",
                timeout_ms / 1e3);
}

bool command_watch(struct session *session)
{
    signal(SIGPIPE, SIG_DFL); /* a closed pipe is the usual end, and no error */
    struct learnd_subscription *subscription = subscribe(session);
    bool done = subscription && follow(session, subscription);
    learnd_unsubscribe(subscription);
    return done;
}
