/* The commands that make one call and print its result. */
#include "client/learnctl/challenger.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/operate.h"
#include "client/learnctl/options.h"
#include "client/learnctl/score.h"
#include "client/learnctl/show.h"
#include "client/learnctl/template.h"

enum { CLASSES_NAMED = 30 };

static bool ask_and_show(struct session *session, result_printer *print)
{
    session_begin(session, session->given->command->name, 0);
    return session_show(session, print);
}

static void print_created(const struct invocation *given, const msgpack_object *options)
{
    printf("%s %s is ready.\n", template_is_name(given->model) ? "Template" : "Model",
           QUOTE(text_of(given->model)));
    options_print(options);
}

bool command_create(struct session *session)
{
    options_begin_request(session);
    return session_show(session, print_created);
}

bool command_set(struct session *session)
{
    return command_create(session);
}

static void print_classes(msgpack_object_array classes)
{
    fputs("Classes: ", stdout);
    for (uint32_t i = 0; i < classes.size && i < CLASSES_NAMED; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        show_value(stdout, &classes.ptr[i]);
    }
    if (classes.size > CLASSES_NAMED)
        printf(" and %s more", COUNT(classes.size - CLASSES_NAMED));
    putchar('\n');
}

static void print_drift(const msgpack_object *drift)
{
    msgpack_object_array events = reply_array(drift, "events");
    if (events.size == 0)
        return;
    const msgpack_object *latest = &events.ptr[events.size - 1];
    uint64_t count = reply_count(drift, "count");
    printf("Drift: %s event%s; at sample %s the mean error rose from %s to %s.\n", COUNT(count),
           PLURAL(count), COUNT(reply_count(latest, "seen")),
           NUMBER(reply_number(latest, "error_before"), 3),
           NUMBER(reply_number(latest, "error_after"), 3));
}

static void print_pending(const msgpack_object *pending)
{
    static const char *const fates[][2] = {
        {"held", "labelled and awaiting their turn"},
        {"defaulted", "given the default label"},
        {"expired", "expired"},
        {"evicted", "dropped for lack of room"},
        {"replaced", "replaced"},
        {"refused", "refused at their turn"},
    };
    uint64_t waiting = reply_count(pending, "waiting"), others = 0;
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        others += reply_count(pending, fates[i][0]);
    if (waiting + others == 0)
        return;
    printf("Rows awaiting a label: %s", COUNT(waiting));
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        if (reply_count(pending, fates[i][0]) > 0)
            printf("; %s %s", COUNT(reply_count(pending, fates[i][0])), fates[i][1]);
    printf(".\n");
}

static void print_heading(const char *model, const msgpack_object *status)
{
    uint64_t seen = reply_count(status, "seen"), features = reply_count(status, "features");
    struct text origin = reply_text(status, "start_from");
    bool is_template = template_is_name(model);
    if (is_template)
        printf("Template %s makes a model for each name that it covers, on its first sample.\n",
               QUOTE(text_of(model)));
    else
        printf("Model %s has seen %s sample%s and has %s feature%s.\n", QUOTE(text_of(model)),
               COUNT(seen), PLURAL(seen), COUNT(features), PLURAL(features));
    if (origin.size > 0)
        printf("%s as a copy of model %s.\n", is_template ? "Each starts" : "It started",
               QUOTE(origin));
}

static void print_status(const struct invocation *given, const msgpack_object *status)
{
    print_heading(given->model, status);
    options_print(value_find(status, "options"));
    if (reply_array(status, "classes").size > 0)
        print_classes(reply_array(status, "classes"));
    print_pending(value_find(status, "pending"));
    print_drift(value_find(status, "drift"));
    operate_print(status);
    if (!template_is_name(given->model))
        score_print(status);
    challenger_print(given, status);
}

bool command_status(struct session *session)
{
    return ask_and_show(session, print_status);
}

static void print_dropped(const struct invocation *given, const msgpack_object *result)
{
    (void)result;
    printf("Dropped model %s.\n", QUOTE(text_of(given->model)));
}

bool command_drop(struct session *session)
{
    return ask_and_show(session, print_dropped);
}

static void print_pong(const struct invocation *given, const msgpack_object *result)
{
    fputs("learnd ", stdout);
    show_text(stdout, reply_text(result, "version"));
    printf(" answers at %s, with vector target ", QUOTE(text_of(given->link.address)));
    show_text(stdout, reply_text(result, "vector"));
    printf(". It has written %s bytes since it started.\n",
           COUNT(reply_count(result, "bytes_written")));
}

bool command_ping(struct session *session)
{
    return ask_and_show(session, print_pong);
}
