/* learnctl snapshot, snapshots, forget and restore. */
#include "client/learnctl/versions.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/json.h"
#include "client/learnctl/show.h"
#include "client/learnctl/times.h"
#include "proto/clock.h"

#include <stdlib.h>

static void begin_about(struct session *session, const char *snapshot)
{
    struct buffer *out = session_begin(session, session->given->command->name, 1);
    pack_string(out, "snapshot");
    pack_string(out, snapshot);
}

/* The caller ends the line. */
static void print_restore_command(const struct invocation *given, struct text snapshot)
{
    show_command("restore", given->model, &snapshot);
}

void versions_print_undo(const struct invocation *given, const msgpack_object *result)
{
    struct text undo = reply_text(result, "undo");
    if (undo.size == 0)
        return;
    fputs("To undo this: ", stdout);
    print_restore_command(given, undo);
    putchar('\n');
}

static void print_taken(const struct invocation *given, const msgpack_object *snapshot)
{
    uint64_t seen = reply_count(snapshot, "seen");
    printf("Saved model %s as it is after %s sample%s.\nTo come back to this: ",
           QUOTE(text_of(given->model)), COUNT(seen), PLURAL(seen));
    print_restore_command(given, reply_text(snapshot, "name"));
    putchar('\n');
}

bool command_snapshot(struct session *session)
{
    begin_about(session, session->given->operands.each[0]);
    return session_show(session, print_taken);
}

static void print_forgotten(const struct invocation *given, const msgpack_object *result)
{
    (void)result;
    printf("Forgot snapshot %s of model %s.\n", QUOTE(text_of(given->operands.each[0])),
           QUOTE(text_of(given->model)));
}

bool command_forget(struct session *session)
{
    begin_about(session, session->given->operands.each[0]);
    return session_show(session, print_forgotten);
}

static int64_t time_of(const msgpack_object *snapshot)
{
    return (int64_t)(reply_count(snapshot, "time") & INT64_MAX);
}

static void print_snapshot(const msgpack_object *snapshot, int name_width)
{
    msgpack_object name = reply_value(snapshot, "name");
    show_padded(&name, name_width + 2);
    printf("%-19s %8s %13s %13s\n", DATE(time_of(snapshot)), AGE(time_of(snapshot)),
           COUNT(reply_count(snapshot, "seen")), NUMBER(reply_number(snapshot, "recent"), 4));
}

static void print_snapshots(const struct invocation *given, const msgpack_object *result)
{
    msgpack_object_array snapshots = reply_array(result, "snapshots");
    int width = (int)strlen("snapshot");
    if (snapshots.size == 0) {
        printf("Model %s has no snapshots yet; `learnctl snapshot` takes one.\n",
               QUOTE(text_of(given->model)));
        return;
    }
    for (uint32_t i = 0; i < snapshots.size; i++)
        width = wider(width, show_text(NULL, reply_text(&snapshots.ptr[i], "name")));
    printf("%-*s  %-19s %8s %13s %13s\n", width, "snapshot", "last change", "age", "seen",
           "recent error");
    for (uint32_t i = 0; i < snapshots.size; i++)
        print_snapshot(&snapshots.ptr[i], width);
    fputs("\nIf the error rose, pick the last one before it did: ", stdout);
    print_restore_command(given, text_of("SNAPSHOT"));
    putchar('\n');
}

bool command_snapshots(struct session *session)
{
    session_begin(session, "snapshots", 0);
    return session_show(session, print_snapshots);
}

/* The latest that holds no change after `moment`, or NULL. */
static const msgpack_object *latest_by(msgpack_object_array snapshots, int64_t moment)
{
    const msgpack_object *latest = NULL;
    for (uint32_t i = 0; i < snapshots.size; i++) {
        int64_t time = time_of(&snapshots.ptr[i]);
        if (time <= moment && (!latest || time >= time_of(latest)))
            latest = &snapshots.ptr[i];
    }
    return latest;
}

/* The caller frees the name. */
static char *choose_by_age(struct session *session, int64_t *time)
{
    const struct invocation *given = session->given;
    const msgpack_object *result = session_ask(session, "snapshots");
    if (!result)
        return NULL;
    int64_t moment = clock_date_ms() - given->ago_ms;
    const msgpack_object *chosen = latest_by(reply_array(result, "snapshots"), moment);
    if (!chosen) {
        error_set(&session->error, ERROR_NO_SUCH_SNAPSHOT,
                  "model %s has no snapshot from %s or before; `learnctl snapshots` lists them",
                  QUOTE(text_of(given->model)), DATE(moment));
        return NULL;
    }
    struct text name = reply_text(chosen, "name");
    *time = time_of(chosen);
    return needed(strndup(name.bytes, name.size));
}

/* `time` is negative if it is not known. */
static void print_restored(const struct invocation *given, const msgpack_object *result,
                           const char *snapshot, int64_t time)
{
    uint64_t seen = reply_count(result, "seen");
    if (given->json) {
        json_t *reply = json_from_reply(result);
        json_object_set_new(reply, "snapshot", json_string(snapshot));
        json_print(reply);
        return;
    }
    printf("Restored model %s to snapshot %s", QUOTE(text_of(given->model)),
           QUOTE(text_of(snapshot)));
    if (time >= 0)
        printf(", of %s (%s ago)", DATE(time), AGE(time));
    printf("; it has seen %s sample%s.\n", COUNT(seen), PLURAL(seen));
    versions_print_undo(given, result);
}

bool command_restore(struct session *session)
{
    struct words named = session->given->operands;
    int64_t time = -1;
    char *snapshot = named.count ? needed(strdup(named.each[0])) : choose_by_age(session, &time);
    if (!snapshot)
        return false;
    begin_about(session, snapshot);
    const msgpack_object *result = session_call(session);
    if (result)
        print_restored(session->given, result, snapshot, time);
    free(snapshot);
    return result;
}
