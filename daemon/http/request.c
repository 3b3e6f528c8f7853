#include "daemon/http/request.h"

#include "daemon/http/routes.h"

#include <stdlib.h>

/* The longest bodies that are taken in at all. */
enum { UNWANTED_BYTES = 64 << 10, ADMITTED_BYTES = 4 * LIMIT_MESSAGE_BYTES };

/* About what jansson or gzip makes of a byte of a batch. Models are evicted to make that much room.
 */
enum { USUAL_EXPANSION = 8 };

static void set_timeout(struct MHD_Connection *connection, unsigned seconds)
{
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

/* Asked for each piece too, since nothing is set aside for what a request has only announced. */
static bool check_room(struct exchange *exchange, size_t size)
{
    struct service *service = exchange->http->service;
    struct error *error = &exchange->call.error;
    if (size <= TRANSLATE_SMALL_BYTES)
        return true;
    if (size > LIMIT_MESSAGE_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "a body may be %d MiB; send smaller batches",
                    LIMIT_MESSAGE_BYTES >> 20);
    if (size * USUAL_EXPANSION <= service->policy->most_memory)
        loader_make_room(&service->loader, size * USUAL_EXPANSION);
    if (service_check_memory(service, size - exchange->body.size, error))
        return true;
    if (exchange->content == CONTENT_LINES)
        error->code = translate_shortage(size, service->policy->most_memory);
    return false;
}

static enum MHD_Result take_headers(struct exchange *exchange, const char *path, const char *verb)
{
    const char *length = exchange_header(exchange, "Content-Length");
    size_t announced = length ? strtoull(length, NULL, 10) : 0;
    bool admitted = routes_admit(exchange, path, verb);
    bool wanted =
        admitted && (exchange->content == CONTENT_JSON || exchange->content == CONTENT_LINES);
    exchange->most_received = wanted ? ADMITTED_BYTES : UNWANTED_BYTES;
    exchange->failed = !admitted || (wanted && !check_room(exchange, announced));
    if (exchange->failed &&
        (announced > exchange->most_received || exchange_header(exchange, "Expect") ||
         exchange_header(exchange, "Transfer-Encoding")))
        return routes_refuse(exchange);
    return MHD_YES;
}

static enum MHD_Result take_piece(struct exchange *exchange, const char *piece, size_t *size)
{
    exchange->received += *size;
    if (!exchange->failed && exchange->content != CONTENT_NONE) {
        exchange->failed = !check_room(exchange, exchange->received);
        buffer_append(&exchange->body, piece, *size);
        if (exchange->body.failed && !exchange->failed)
            exchange->failed = !FAIL_MEMORY(&exchange->call.error);
    }
    if (exchange->failed)
        buffer_free(&exchange->body);
    *size = 0;
    return exchange->received <= exchange->most_received ? MHD_YES : MHD_NO;
}

enum MHD_Result request_on_progress(void *unused, struct MHD_Connection *connection,
                                    const char *path, const char *verb, const char *version,
                                    const char *piece, size_t *piece_size, void **exchange)
{
    (void)unused, (void)version;
    if (*exchange)
        return *piece_size > 0 ? take_piece(*exchange, piece, piece_size)
                               : routes_serve(*exchange, path);
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (client->list == &client->http->leaving || !(*exchange = exchange_new(client, connection)))
        return MHD_NO;
    set_timeout(connection, HTTP_STALL_SECONDS);
    return take_headers(*exchange, path, verb);
}

void request_on_end(void *unused, struct MHD_Connection *connection, void **slot,
                    enum MHD_RequestTerminationCode reason)
{
    (void)unused;
    struct exchange *exchange = *slot;
    if (!exchange)
        return;
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        set_timeout(connection, HTTP_IDLE_SECONDS);
    if (exchange->http->stopping)
        client_hang_up(exchange->client);
    exchange_free(exchange);
    *slot = NULL;
}
