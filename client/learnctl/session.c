#include "client/learnctl/session.h"

#include "client/learnctl/json.h"
#include "client/learnctl/show.h"
#include "client/learnctl/token.h"
#include "client/lib/link.h"

struct buffer *session_begin(struct session *session, const char *method, size_t more)
{
    return session_begin_about(session, method, session->given->model, more);
}

struct buffer *session_begin_about(struct session *session, const char *method, const char *model,
                                   size_t more)
{
    struct buffer *out = &session->arguments;
    session->method = method;
    session->numbered = false;
    session->failure.code[0] = '\0';
    buffer_truncate(out, 0);
    pack_map(out, more + (model != NULL));
    if (model) {
        pack_string(out, "model");
        pack_string(out, model);
    }
    return out;
}

struct buffer *session_begin_numbered(struct session *session, const char *source, uint64_t seq,
                                      size_t more)
{
    struct buffer *out = session_begin(session, "learn", 2 + more);
    numbering_pack(out, source, seq);
    session->numbered = true;
    return out;
}

bool session_adopt_failure(struct session *session)
{
    return FAIL(&session->error, ERROR_BAD_REQUEST, "%s", session->failure.message);
}

static void announce_outage(void *context, const char *cause)
{
    struct session *session = context;
    session->outages++;
    if (session->progress)
        progress_erase(session->progress);
    complain("%s; reconnecting", cause);
}

static bool open_link(struct session *session)
{
    struct learnd_options options = session->given->link;
    char token[TOKEN_SIZE];
    if (!token_read(session->given->token_file, token, &session->error))
        return false;
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : session->usual_timeout_ms;
    options.token = *token ? token : NULL;
    session->link = learnd_connect_with(&options, &session->failure);
    if (!session->link)
        return session_adopt_failure(session);
    learnd_on_reconnect(session->link, announce_outage, session);
    return true;
}

static bool hand_over(struct session *session)
{
    if (session->arguments.failed)
        return FAIL_MEMORY(&session->error);
    if (!session->link && !open_link(session))
        return false;
    msgpack_packer *packer = learnd_begin(session->link, session->method);
    if (session->numbered)
        learnd_allow_resend(session->link);
    packer->callback(packer->data, session->arguments.bytes, session->arguments.size);
    return true;
}

const msgpack_object *session_call(struct session *session)
{
    if (!hand_over(session))
        return NULL;
    const msgpack_object *result = learnd_call(session->link, &session->failure);
    if (!result)
        session_adopt_failure(session);
    return result;
}

bool session_send(struct session *session, uint32_t *id)
{
    return hand_over(session) &&
           (learnd_send(session->link, id, &session->failure) || session_adopt_failure(session));
}

bool session_receive(struct session *session, struct learnd_reply *reply)
{
    return learnd_receive(session->link, reply, &session->failure) ||
           session_adopt_failure(session);
}

bool session_revive(struct session *session)
{
    return !session->link || link_revive(session->link, &session->failure) ||
           session_adopt_failure(session);
}

const msgpack_object *session_ask(struct session *session, const char *method)
{
    session_begin(session, method, 0);
    return session_call(session);
}

const msgpack_object *session_show(struct session *session, result_printer *print)
{
    const msgpack_object *result = session_call(session);
    if (result && session->given->json)
        json_print(json_from_reply(result));
    else if (result)
        print(session->given, result);
    return result;
}

bool session_failed_with(const struct session *session, enum error_code code)
{
    return strcmp(session->failure.code, error_word(code)) == 0;
}

static bool failure_says(const struct session *session, const char *words)
{
    return strstr(session->failure.message, words);
}

/* What the user can do about the latest failure, or NULL. */
static const char *advice_for(const struct session *session)
{
    if (session_failed_with(session, ERROR_UNAUTHENTICATED))
        return "put a token of this daemon's in $LEARND_TOKEN, or in a file for --token-file; "
               "`learnd --tokens FILE --new-token NAME --rights RIGHTS` makes one";
    if (session_failed_with(session, ERROR_STORAGE_FAILED))
        return "learnd takes changes again by itself once its disk has room, and works";
    if (session_failed_with(session, ERROR_NO_SUCH_SNAPSHOT))
        return "`learnctl snapshots MODEL` lists those that there are";
    if (session_failed_with(session, ERROR_NO_CHALLENGER))
        return "`learnctl challenge MODEL OPTION=VALUE...` gives it one";
    if (failure_says(session, "speaks only TLS"))
        return "give --tls, or --tls-ca FILE if its certificate is from an authority of your own";
    if (failure_says(session, "hostname mismatch") || failure_says(session, "address mismatch"))
        return "give --connect a name or address that its certificate lists, or give learnd a "
               "certificate with this one as a subjectAltName";
    if (session_failed_with(session, ERROR_TLS) && !session->given->link.tls_ca &&
        failure_says(session, "cannot be trusted"))
        return "if its authority is your own, name that one's certificate with --tls-ca";
    return NULL;
}

void session_complain(const struct session *session)
{
    const char *advice = advice_for(session);
    complain("%s", session->error.message);
    if (advice)
        complain("%s", advice);
    else if (!session->link && failure_says(session, "cannot reach"))
        complain("start it with `learnd --listen %s`, or name another address with --connect",
                 session->given->link.address);
}

void session_close(struct session *session)
{
    learnd_close(session->link);
    buffer_free(&session->arguments);
}

struct buffer *session_begin_row(struct session *session, const char *method, struct text row,
                                 size_t more)
{
    struct buffer *out = session_begin(session, method, 1 + more);
    pack_string(out, "x");
    buffer_append(out, row.bytes, row.size);
    return out;
}
