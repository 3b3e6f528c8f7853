/* Responses, each with the headers that keep a browser from misusing it. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <microhttpd.h>
#include <uv.h>

#define REPLY_JSON "application/json"
#define REPLY_TEXT "text/plain; charset=utf-8"

/* Takes over the buffer's bytes. */
enum MHD_Result reply_buffer(struct MHD_Connection *connection, const char *type,
                             struct buffer *body);

/* For bytes that last as long as the program. */
enum MHD_Result reply_constant(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct text body);

/* 204, with the version that InfluxDB's clients look for. */
enum MHD_Result reply_nothing(struct MHD_Connection *connection);

/* The error's code chooses the status. */
unsigned reply_status(const struct error *error);
enum MHD_Result reply_error(struct MHD_Connection *connection, const struct error *error);

/* With a body that the clients of every version of InfluxDB can read. */
enum MHD_Result reply_influx_error(struct MHD_Connection *connection, unsigned status,
                                   const struct error *error);

/* For a request whose verb the path does not take. */
enum MHD_Result reply_wrong_verb(struct MHD_Connection *connection, const char *allowed,
                                 const struct error *error);

/* For a client that never reaches the library. It is sent only if the socket takes it at once. */
void reply_at_door(uv_stream_t *socket, unsigned status, const struct error *error);
