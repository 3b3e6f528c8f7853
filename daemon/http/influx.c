#include "daemon/http/influx.h"

#include "daemon/http/reply.h"

#include <strings.h>

#define SECOND ((int64_t)1000000000)

/* Each version of the API has its own spellings. None means two things, so all are taken. */
static const struct precision {
    int64_t unit;
    const char *words[4];
} precisions[] = {
    {1, {"ns", "n", "nanosecond"}},
    {1000, {"us", "u", "µ", "microsecond"}},
    {1000000, {"ms", "millisecond"}},
    {SECOND, {"s", "second"}},
    {60 * SECOND, {"m"}},
    {3600 * SECOND, {"h"}},
    {0, {"auto"}},
};

static const char *argument(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool read_precision(const char *word, int64_t *unit, struct error *error)
{
    for (const struct precision *each = precisions; each < precisions + COUNT_OF(precisions);
         each++)
        for (size_t i = 0; i < COUNT_OF(each->words) && each->words[i]; i++)
            if (strcmp(word, each->words[i]) == 0) {
                *unit = each->unit;
                return true;
            }
    return FAIL(error, ERROR_BAD_REQUEST, "precision must be ns, us, ms, s, m, h or auto");
}

static bool read_encoding(const char *header, bool *gzipped, struct error *error)
{
    *gzipped = header && strcasecmp(header, "gzip") == 0;
    return !header || *gzipped || strcasecmp(header, "identity") == 0 ||
           FAIL(error, ERROR_BAD_REQUEST, "Content-Encoding is %s; it must be gzip or identity",
                QUOTE(text_of(header)));
}

bool influx_admit_write(struct exchange *exchange, const char *path)
{
    struct writing *writing = &exchange->writing;
    struct error *error = &exchange->call.error;
    const char *precision = argument(exchange, "precision");
    if (exchange->call.grant->right < RIGHT_LEARN)
        return FAIL(error, ERROR_FORBIDDEN, "a write needs the right to learn; the token has %s",
                    right_name(exchange->call.grant->right));
    if (!precision || !*precision)
        precision = strstr(path, "/v3/") ? "auto" : "ns";
    return read_precision(precision, &writing->intake.reader.unit, error) &&
           read_encoding(exchange_header(exchange, "Content-Encoding"), &writing->gzipped, error);
}

/* Clients send a batch again after 503, and drop it after 400, whatever the cause. */
enum MHD_Result influx_serve_write(struct exchange *exchange, const char *path)
{
    struct error *error = &exchange->call.error;
    (void)path;
    if (exchange->stage == STAGE_RECEIVING)
        exchange_write(exchange);
    if (exchange->stage != STAGE_READY)
        return MHD_YES;
    if (!exchange->failed && writing_check(&exchange->writing, error))
        return reply_nothing(exchange->connection);
    server_warn(&exchange->client->peer, "a write failed", error);
    unsigned status = MHD_HTTP_BAD_REQUEST;
    if (exchange->failed)
        status = exchange->writing.interrupted ? MHD_HTTP_SERVICE_UNAVAILABLE : reply_status(error);
    return reply_influx_error(exchange->connection, status, error);
}

/* From the URL, or else from a form, which it alters. NULL if there is none. */
static const char *find_query(struct exchange *exchange)
{
    const char *query = argument(exchange, "q");
    buffer_append(&exchange->body, "", 1);
    char *rest = exchange->body.failed ? NULL : exchange->body.bytes;
    for (char *pair; !query && (pair = strsep(&rest, "&"));) {
        for (char *plus = pair; (plus = strchr(plus, '+'));)
            *plus = ' ';
        MHD_http_unescape(pair);
        query = strncmp(pair, "q=", 2) == 0 ? pair + 2 : NULL;
    }
    return query;
}

/* Writers create their database first. Models are in none, so that has nothing to do. */
enum MHD_Result influx_serve_query(struct exchange *exchange, const char *path)
{
    static const char create[] = "CREATE DATABASE ";
    const char *query = find_query(exchange);
    (void)path;
    if (query && strncasecmp(query, create, strlen(create)) == 0)
        return reply_constant(exchange->connection, MHD_HTTP_OK, REPLY_JSON,
                              text_of("{\"results\":[{\"statement_id\":0}]}\n"));
    error_set(&exchange->call.error, ERROR_BAD_REQUEST,
              "learnd learns from points and keeps none, so it takes no query but CREATE DATABASE");
    return reply_influx_error(exchange->connection, MHD_HTTP_BAD_REQUEST, &exchange->call.error);
}

enum MHD_Result influx_serve_ping(struct exchange *exchange, const char *path)
{
    (void)path;
    return reply_nothing(exchange->connection);
}

enum MHD_Result influx_serve_health(struct exchange *exchange, const char *path)
{
    struct error withheld;
    bool healthy = service_check(exchange->http->service, &withheld);
    (void)path;
    return reply_constant(exchange->connection,
                          healthy ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, REPLY_JSON,
                          text_of(healthy ? "{\"name\":\"learnd\",\"status\":\"pass\"}\n"
                                          : "{\"name\":\"learnd\",\"status\":\"fail\"}\n"));
}
