#include "daemon/http/reply.h"

#include "daemon/http/translate.h"
#include "proto/limits.h"
#include "proto/pack.h"

struct header {
    const char *name, *value;
};

static const struct header precautions[] = {
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

static const unsigned statuses[ERROR_CODES] = {
    [ERROR_UNKNOWN_METHOD] = MHD_HTTP_NOT_FOUND,
    [ERROR_UNAUTHENTICATED] = MHD_HTTP_UNAUTHORIZED,
    [ERROR_FORBIDDEN] = MHD_HTTP_FORBIDDEN,
    [ERROR_NO_SUCH_MODEL] = MHD_HTTP_NOT_FOUND,
    [ERROR_MODEL_EXISTS] = MHD_HTTP_CONFLICT,
    [ERROR_NO_SUCH_SNAPSHOT] = MHD_HTTP_NOT_FOUND,
    [ERROR_SNAPSHOT_EXISTS] = MHD_HTTP_CONFLICT,
    [ERROR_NO_CHALLENGER] = MHD_HTTP_NOT_FOUND,
    [ERROR_UNKNOWN_ID] = MHD_HTTP_NOT_FOUND,
    [ERROR_SEQ_GAP] = MHD_HTTP_CONFLICT,
    [ERROR_DIVERGED] = MHD_HTTP_CONFLICT,
    [ERROR_LIMIT_EXCEEDED] = MHD_HTTP_CONTENT_TOO_LARGE,
    [ERROR_OUT_OF_MEMORY] = MHD_HTTP_SERVICE_UNAVAILABLE,
    [ERROR_STORAGE_FAILED] = MHD_HTTP_SERVICE_UNAVAILABLE,
    [ERROR_DAMAGED_FILE] = MHD_HTTP_SERVICE_UNAVAILABLE,
    [ERROR_DAMAGED_MODEL] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    [ERROR_CONNECTION] = MHD_HTTP_SERVICE_UNAVAILABLE,
};

/* These take a NULL response, and give one, where memory has run out. */
static struct MHD_Response *with(struct MHD_Response *response, struct header header)
{
    if (!response || MHD_add_response_header(response, header.name, header.value) == MHD_YES)
        return response;
    MHD_destroy_response(response);
    return NULL;
}

static struct MHD_Response *from_buffer(struct buffer *body)
{
    struct MHD_Response *response =
        body->failed ? NULL
                     : MHD_create_response_from_buffer_with_free_callback(body->size, body->bytes,
                                                                          heap_free);
    if (response)
        *body = (struct buffer){0};
    return response;
}

/* Versions 1 and 3 of InfluxDB's API look for the message under another key. */
static void pack_influx_error(struct buffer *out, const struct error *error)
{
    pack_map(out, 3);
    pack_error_fields(out, error);
    pack_string(out, "error");
    pack_string(out, error->message);
}

typedef void error_packer(struct buffer *out, const struct error *error);

static struct buffer json_of(const struct error *error, error_packer *pack)
{
    struct buffer packed = {0}, json = {0};
    struct error ignored;
    pack(&packed, error);
    if (!translate_reply(&packed, SIZE_MAX, &json, &ignored))
        json.failed = true;
    buffer_free(&packed);
    return json;
}

static struct MHD_Response *from_error(const struct error *error, error_packer *pack)
{
    struct buffer json = json_of(error, pack);
    struct MHD_Response *response = from_buffer(&json);
    buffer_free(&json);
    return response;
}

static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status, const char *type,
                             struct MHD_Response *response)
{
    if (type)
        response = with(response, (struct header){"Content-Type", type});
    if (status == MHD_HTTP_UNAUTHORIZED)
        response = with(response, (struct header){"WWW-Authenticate", "Bearer"});
    for (size_t i = 0; i < COUNT_OF(precautions); i++)
        response = with(response, precautions[i]);
    if (!response)
        return MHD_NO;
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result reply_buffer(struct MHD_Connection *connection, const char *type,
                             struct buffer *body)
{
    return queue(connection, MHD_HTTP_OK, type, from_buffer(body));
}

enum MHD_Result reply_constant(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct text body)
{
    return queue(
        connection, status, type,
        MHD_create_response_from_buffer(body.size, (void *)body.bytes, MHD_RESPMEM_PERSISTENT));
}

enum MHD_Result reply_nothing(struct MHD_Connection *connection)
{
    return queue(connection, MHD_HTTP_NO_CONTENT, NULL,
                 with(MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT),
                      (struct header){"X-Influxdb-Version", "learnd-" LEARND_VERSION}));
}

unsigned reply_status(const struct error *error)
{
    return statuses[error->code] ? statuses[error->code] : MHD_HTTP_BAD_REQUEST;
}

enum MHD_Result reply_error(struct MHD_Connection *connection, const struct error *error)
{
    return queue(connection, reply_status(error), REPLY_JSON, from_error(error, pack_error));
}

enum MHD_Result reply_influx_error(struct MHD_Connection *connection, unsigned status,
                                   const struct error *error)
{
    return queue(connection, status, REPLY_JSON, from_error(error, pack_influx_error));
}

enum MHD_Result reply_wrong_verb(struct MHD_Connection *connection, const char *allowed,
                                 const struct error *error)
{
    return queue(connection, MHD_HTTP_METHOD_NOT_ALLOWED, REPLY_JSON,
                 with(from_error(error, pack_error), (struct header){"Allow", allowed}));
}

void reply_at_door(uv_stream_t *socket, unsigned status, const struct error *error)
{
    struct buffer json = json_of(error, pack_error);
    char head[256];
    snprintf(head, sizeof head,
             "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " REPLY_JSON
             "\r\nContent-Length: %zu\r\n\r\n",
             status, MHD_get_reason_phrase_for(status), json.size);
    if (!json.failed)
        uv_try_write(socket, (uv_buf_t[]){{head, strlen(head)}, {json.bytes, json.size}}, 2);
    buffer_free(&json);
}
