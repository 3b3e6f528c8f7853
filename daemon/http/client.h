/* One HTTP connection, from when it is accepted until both the library and its relay let go.
 *
 * As in daemon/net/admission.h, it is a stranger, with a deadline, until it has made a request with
 * a valid token, where one is needed. */
#pragma once

#include "daemon/http/http.h"
#include "daemon/http/relay.h"

struct client {
    struct client *prev, *next;
    struct clients *list;
    struct http *http;
    struct address peer; /* its size is 0 on a Unix socket */
    union stream accepted;
    struct relay *relay; /* with TLS */
    int socket;          /* the library's, or -1 */
    unsigned descriptors;
    struct exchange *exchange; /* the request under way */
    uv_timer_t deadline;
    unsigned open_handles;
};

/* A relay has a pair of sockets beside the client's own. */
static inline unsigned client_descriptors(bool encrypted)
{
    return encrypted ? 3 : 1;
}

/* Its socket is ready to be accepted into. Then it is either discarded or handed over. */
struct client *client_new(struct http *http, uv_handle_type type);
void client_discard(struct client *client);
void client_hand_over(struct client *client, SSL_CTX *tls);

/* The library's callback for a connection's start and end. */
void client_on_change(void *http, struct MHD_Connection *connection, void **client,
                      enum MHD_ConnectionNotificationCode change);

void client_recognise(struct client *client);

/* The library finds the connection ended, and lets go of it in its usual way. What it has sent
 * still arrives after the first of these. */
void client_hang_up(struct client *client);
void client_cut_off(struct client *client);

/* For a daemon that is stopping: gives it a last few seconds, from now. */
void client_linger(struct client *client);
void clients_wind_down(struct http *http);
