/* The commands that make one call and print its result. */
#include "client/learnctl/cell.h"
#include "client/learnctl/commands.h"
#include "client/learnctl/pairs.h"
#include "client/learnctl/score.h"
#include "client/learnctl/show.h"

enum { CLASSES_NAMED = 30 };

static bool ask_and_show(struct session *session, result_printer *print)
{
    session_begin(session, session->given->command->name, 0);
    return session_show(session, print);
}

/* In the form that `create` takes. */
static void print_options(const msgpack_object *options)
{
    msgpack_object_map entries = reply_entries(options);
    fputs("Options:", stdout);
    for (uint32_t i = 0; i < entries.size; i++) {
        if (entries.ptr[i].val.type == MSGPACK_OBJECT_NIL)
            continue;
        putchar(' ');
        show_value(stdout, &entries.ptr[i].key);
        putchar('=');
        show_value(stdout, &entries.ptr[i].val);
    }
    putchar('\n');
}

/* Commas make a list. */
static void pack_option(struct buffer *out, struct text value)
{
    size_t count = 1 + text_count(value, ',');
    if (count > 1)
        pack_array(out, count);
    for (const char *next = value.bytes; count > 0; count--) {
        size_t size = strcspn(next, ",");
        struct text item = cell_trim((struct text){next, size});
        msgpack_object typed = cell_read(item);
        if (typed.type == MSGPACK_OBJECT_NIL) /* the daemon would take it for absent */
            typed = cell_of_text(item);
        pack_value(out, &typed);
        next += size + 1;
    }
}

static void print_created(const struct invocation *given, const msgpack_object *options)
{
    printf("Model %s is ready.\n", QUOTE(text_of(given->model)));
    print_options(options);
}

bool command_create(struct session *session)
{
    struct words options = session->given->operands;
    struct buffer *out = session_begin(session, "create", options.count);
    for (size_t i = 0; i < options.count; i++) {
        struct pair option = pair_split(options.each[i]);
        pack_text(out, option.name);
        pack_option(out, option.value);
    }
    return session_show(session, print_created);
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
    uint64_t waiting = reply_count(pending, "waiting"), expired = reply_count(pending, "expired"),
             evicted = reply_count(pending, "evicted");
    if (waiting + expired + evicted > 0)
        printf("Rows awaiting a label: %s (%s expired, %s dropped for lack of room).\n",
               COUNT(waiting), COUNT(expired), COUNT(evicted));
}

static void print_status(const struct invocation *given, const msgpack_object *status)
{
    uint64_t seen = reply_count(status, "seen"), features = reply_count(status, "features");
    printf("Model %s has seen %s sample%s and has %s feature%s.\n", QUOTE(text_of(given->model)),
           COUNT(seen), PLURAL(seen), COUNT(features), PLURAL(features));
    print_options(value_find(status, "options"));
    if (reply_array(status, "classes").size > 0)
        print_classes(reply_array(status, "classes"));
    print_pending(value_find(status, "pending"));
    print_drift(value_find(status, "drift"));
    score_print(status);
}

bool command_status(struct session *session)
{
    return ask_and_show(session, print_status);
}

static void print_model(const msgpack_object *model, int name_width)
{
    msgpack_object name = reply_value(model, "name"), task = reply_value(model, "task"),
                   rule = reply_value(model, "rule");
    show_padded(&name, name_width + 2);
    if (value_find(model, "damaged")) {
        puts("damaged: restore a snapshot, import it, or drop it");
        return;
    }
    show_padded(&task, 10);
    show_padded(&rule, 10);
    printf("%13s\n", COUNT(reply_count(model, "seen")));
}

static void print_list(const struct invocation *given, const msgpack_object *result)
{
    msgpack_object_array models = reply_array(result, "models");
    int width = (int)strlen("model");
    (void)given;
    if (models.size == 0) {
        puts("There are no models yet; `learnctl learn` makes one.");
        return;
    }
    for (uint32_t i = 0; i < models.size; i++)
        width = wider(width, show_text(NULL, reply_text(&models.ptr[i], "name")));
    printf("%-*s  %-10s%-10s%13s\n", width, "model", "task", "rule", "seen");
    for (uint32_t i = 0; i < models.size; i++)
        print_model(&models.ptr[i], width);
}

bool command_list(struct session *session)
{
    return ask_and_show(session, print_list);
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
    puts(".");
}

bool command_ping(struct session *session)
{
    return ask_and_show(session, print_pong);
}
