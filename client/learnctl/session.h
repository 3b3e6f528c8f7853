/* One command's dealings with the daemon, which is connected to when first needed. */
#pragma once

#include "client/learnctl/invocation.h"
#include "client/learnctl/progress.h"
#include "client/learnd.h"
#include "client/lib/reply.h"
#include "proto/pack.h"

struct session {
    const struct invocation *given;
    struct error error; /* why the command failed */
    struct learnd_link *link;
    struct learnd_error failure; /* of the latest request, as the library gave it */
    struct progress *progress;   /* if any, it makes way for a notice */
    int usual_timeout_ms;        /* in the absence of --timeout; 0 for the library's */
    unsigned outages;
    const char *method;
    bool numbered; /* and so safe to send again */
    struct buffer arguments;
};

/* Starts a request about the command's model, if it has one. The caller packs `more` entries. */
struct buffer *session_begin(struct session *session, const char *method, size_t more);

/* The same, about another model. */
struct buffer *session_begin_about(struct session *session, const char *method, const char *model,
                                   size_t more);

/* As session_begin, with a packed row as `x`. */
struct buffer *session_begin_row(struct session *session, const char *method, struct text row,
                                 size_t more);

/* Starts a `learn` whose rows count from `seq`. The library resends it if need be. */
struct buffer *session_begin_numbered(struct session *session, const char *source, uint64_t seq,
                                      size_t more);

/* As the library's functions of these names, but a failure is left in the session. */
const msgpack_object *session_call(struct session *session);
bool session_send(struct session *session, uint32_t *id);
bool session_receive(struct session *session, struct learnd_reply *reply);

/* Tries once to replace a connection that is lost, where a call would wait for the daemon. */
bool session_revive(struct session *session);

/* Calls a method that takes nothing but the model. */
const msgpack_object *session_ask(struct session *session, const char *method);

/* Makes the call and prints its result: as JSON if that was asked for, or else with `print`. */
typedef void result_printer(const struct invocation *given, const msgpack_object *result);
const msgpack_object *session_show(struct session *session, result_printer *print);

bool session_failed_with(const struct session *session, enum error_code code);
void session_complain(const struct session *session);

/* Makes the library's latest failure the session's error, and is false. */
bool session_adopt_failure(struct session *session);

void session_close(struct session *session);
