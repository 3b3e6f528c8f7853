/* The commands of a plant's operator. */
#include "client/learnctl/operate.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/show.h"
#include "client/learnctl/times.h"

#include <math.h>

static bool says(const msgpack_object *map, const char *key)
{
    const msgpack_object *value = value_find(map, key);
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean;
}

static void print_shift(double shift)
{
    printf("%.1f%% %s its reference", 100 * fabs(shift), shift < 0 ? "below" : "above");
}

static void print_raised(const msgpack_object *alarm)
{
    printf("raised at %s, with the target ", DATE((int64_t)reply_number(alarm, "since")));
    print_shift(reply_number(alarm, "shift"));
    puts(".");
}

static void print_alarm(const msgpack_object *alarm)
{
    if (says(alarm, "raised")) {
        fputs("ALARM: ", stdout);
        print_raised(alarm);
    } else if (!says(alarm, "studying")) {
        fputs("No alarm. Lately the target lies ", stdout);
        print_shift(reply_number(alarm, "recent_shift"));
        puts(".");
        if (reply_number(alarm, "unfamiliar") > 0.5)
            puts("Most readings are unlike those that it studied, so only a large fault will show. "
                 "If all is well, use `learnctl renew`.");
    } else {
        printf("It is studying what is normal, and until then raises %s.\n",
               says(alarm, "armed") ? "an alarm only for a sudden fault" : "no alarm");
    }
}

void operate_print(const msgpack_object *status)
{
    const msgpack_object *records = value_find(status, "records");
    if (says(status, "paused"))
        puts("It is paused, and learns nothing until `learnctl resume`.");
    uint64_t labels = reply_count(status, "seen") + reply_count(records, "gated") +
                      reply_count(records, "unmatched") + reply_count(records, "waiting");
    if (records && labels == 0)
        puts("No record has had its target yet.");
    else if (records)
        printf("Labels not learnt: %s for its condition or a pause, %s without readings, %s still "
               "waiting.\n",
               COUNT(reply_count(records, "gated")), COUNT(reply_count(records, "unmatched")),
               COUNT(reply_count(records, "waiting")));
    if (value_find(status, "alarm"))
        print_alarm(value_find(status, "alarm"));
}

static void print_outcome(const struct invocation *given, const msgpack_object *result)
{
    const char *news = says(result, "paused") ? "is paused" : "learns again";
    if (value_find(result, "cleared"))
        news = says(result, "cleared") ? "has its alarm cleared" : "had no alarm raised";
    else if (value_find(result, "renewed"))
        news = "takes what comes from now on for normal";
    printf("Model %s %s.\n", QUOTE(text_of(given->model)), news);
}

bool command_operate(struct session *session)
{
    session_begin(session, session->given->command->name, 0);
    return session_show(session, print_outcome);
}

static void print_alarms(const struct invocation *given, const msgpack_object *result)
{
    msgpack_object_array alarms = reply_array(result, "alarms");
    (void)given;
    if (alarms.size == 0)
        puts("No alarm is raised.");
    for (uint32_t i = 0; i < alarms.size; i++) {
        show_text(stdout, reply_text(&alarms.ptr[i], "model"));
        fputs(": ", stdout);
        print_raised(&alarms.ptr[i]);
    }
}

bool command_alarms(struct session *session)
{
    struct words prefix = session->given->operands;
    struct buffer *out = session_begin(session, "alarms", 1);
    pack_string(out, "prefix");
    pack_string(out, prefix.count > 0 ? prefix.each[0] : "");
    return session_show(session, print_alarms);
}
