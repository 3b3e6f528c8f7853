#include "daemon/net/admission.h"

#include "daemon/access/certificates.h"
#include "daemon/net/wire.h"

enum {
    MOST_FAILURES = 5,
    /* About the most that a stranger can make the daemon hold. */
    PLAIN_STRANGER_BYTES = 16 << 10,
    TLS_STRANGER_BYTES = 256 << 10,
    FEWEST_STRANGERS = 64,
};

static bool is_known(const struct connection *connection)
{
    return connection->call.grant->right != RIGHT_NONE &&
           (!connection->tls.ssl || connection->tls.stage == TLS_OPEN);
}

/* Closes at once: libuv accepts a whole crowd in one go, and would run out of descriptors. */
static void turn_away(struct connection *connection, const struct error *error)
{
    connection_warn(connection, "a client was turned away", error);
    if (!connection->refusing) {
        connection_break_off(connection, error);
        wire_send(connection);
    }
    connection_close(connection);
}

static void on_too_late(uv_timer_t *timer)
{
    struct connection *connection = timer->data;
    struct error error;
    bool shaking = connection->tls.ssl && connection->tls.stage != TLS_OPEN;
    error_set(&error, ERROR_UNAUTHENTICATED, "%s within %d s",
              shaking ? "the TLS handshake must end" : "a token must be shown",
              INTRODUCTION_SECONDS);
    turn_away(connection, &error);
}

/* Together they may take a quarter of the memory. */
size_t admission_most_strangers(const struct policy *policy)
{
    size_t each = policy->tls ? TLS_STRANGER_BYTES : PLAIN_STRANGER_BYTES;
    return FEWEST_STRANGERS + policy->most_memory / 4 / each;
}

static bool make_room(struct server *server, struct error *error)
{
    bool full = server->open_count > server->most_connections;
    if (full)
        error_set(error, ERROR_LIMIT_EXCEEDED,
                  "the daemon has its limit of %zu connections (max_connections)",
                  server->most_connections);
    else if (server->stranger_count >= admission_most_strangers(server->service->policy))
        error_set(error, ERROR_LIMIT_EXCEEDED, "too many clients have yet to say who they are");
    else
        return true;
    if (!server->strangers)
        return false;
    turn_away(server->strangers, error);
    return true;
}

static void welcome(struct connection *connection)
{
    struct server *server = connection->server;
    if (!is_known(connection)) {
        LIST_ADD(server, strangers, connection);
        server->stranger_count++;
        uv_timer_start(&connection->deadline, on_too_late, INTRODUCTION_SECONDS * 1000, 0);
    }
    connection_advance(connection);
}

/* A peer that `allow` leaves out is told nothing. */
bool admission_allows(struct server *server, const uv_tcp_t *socket, struct address *peer)
{
    const struct networks *allowed = &server->service->policy->allowed;
    int size = sizeof peer->socket;
    if (uv_tcp_getpeername(socket, (struct sockaddr *)&peer->socket, &size) != 0)
        return false;
    peer->size = (socklen_t)size;
    if (networks_admit(allowed, peer))
        return true;
    server_warn(peer, "a client was turned away",
                &(struct error){.message = "allow does not name its address"});
    return false;
}

static bool screen_tcp(struct connection *connection)
{
    SSL_CTX *tls = connection->server->service->policy->tls;
    return admission_allows(connection->server, &connection->socket.tcp, &connection->peer) &&
           (!tls || tls_start(&connection->tls, tls));
}

static bool admit(struct server *server, const struct dialect *dialect, uv_stream_t *listener)
{
    struct error error;
    struct connection *connection = connection_new(server, dialect, listener->type);
    if (!connection)
        return false;
    if (uv_accept(listener, &connection->socket.stream) < 0 ||
        (listener->type == UV_TCP && !screen_tcp(connection)) || !dialect->open(connection))
        connection_close(connection);
    else if (!make_room(server, &error))
        turn_away(connection, &error);
    else
        welcome(connection);
    return true;
}

bool admission_accept(struct listeners *listeners, uv_stream_t *listener)
{
    return admit(OWNER_OF(listeners, struct server, listeners), &dialect_of_calls, listener);
}

bool admission_accept_lines(struct listeners *listeners, uv_stream_t *listener)
{
    return admit(OWNER_OF(listeners, struct server, line_listeners), &dialect_of_lines, listener);
}

void admission_review(struct connection *connection)
{
    if (!is_known(connection))
        return;
    LIST_REMOVE(connection->server, strangers, connection);
    connection->server->stranger_count--;
    if (!connection->lingering)
        uv_timer_stop(&connection->deadline);
}

/* Why the policy now in force would not have let it in, or NULL. */
static const char *objection_to(const struct connection *connection)
{
    const struct policy *policy = connection->server->service->policy;
    if (tokens_have_lapsed(policy->tokens, connection->call.grant))
        return "it has no token that is valid now";
    if (connection->follower.prev &&
        !grant_covers(connection->call.grant, text_of(connection->follower.model)))
        return "its token no longer reaches the models that it follows";
    if (!connection->peer.size)
        return NULL;
    if (!networks_admit(&policy->allowed, &connection->peer))
        return "allow no longer names its address";
    return certificates_accept(policy->tls, connection->tls.ssl)
               ? NULL
               : "it does not meet the new TLS settings";
}

/* Ending it, rather than waiting for `auth`, frees its place, and has a client sign in afresh. */
void admission_reconsider(struct connection *connection)
{
    const char *objection = connection->refusing ? NULL : objection_to(connection);
    if (!objection)
        return;
    struct error error;
    error_set(&error, ERROR_FORBIDDEN, "%s", objection);
    connection_warn(connection, "a client was sent away", &error);
    connection_wind_down(connection);
}

void admission_note_failure(struct connection *connection, const struct error *error)
{
    /* Another error could quote the request, and a secret in the wrong place with it. */
    static const struct error malformed = {.message = "it sent a bad request, and no token"};
    connection_warn(connection, "a client was refused",
                    error->code == ERROR_UNAUTHENTICATED ? error : &malformed);
    connection->refusing |= ++connection->failures >= MOST_FAILURES;
}
