/* Who may have an HTTP connection. As in daemon/net/admission.h, a client is a stranger until it
 * has made a request with a valid token, where one is needed. */
#pragma once

#include "daemon/http/http.h"

/* The library's buffer for each, which a request's headers must fit. */
enum { CLIENT_LIBRARY_BYTES = 32 << 10 };

struct client {
    struct client *prev, *next;
    struct http *http;
    struct address peer; /* its size is 0 on a Unix socket */
    int socket;          /* the library's */
    unsigned descriptors;
    enum { CLIENT_STRANGER, CLIENT_KNOWN, CLIENT_CUT_OFF } standing;
    bool busy; /* with a request */
    uv_timer_t deadline;
};

bool client_accept(struct listeners *listeners, uv_stream_t *listener);
void client_on_change(void *http, struct MHD_Connection *connection, void **client,
                      enum MHD_ConnectionNotificationCode change);

static inline struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void client_recognise(struct client *client);

/* The library finds the connection ended, and lets go of it in its usual way. */
void client_cut_off(struct client *client);
