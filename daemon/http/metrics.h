/* /metrics, in the text format of Prometheus. What it says of models comes from a call of `list`,
 * so it is bounded, loads no model, and shows a token only what is within its prefix. */
#pragma once

#include "daemon/http/http.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define METRICS_METHOD "list"
#define METRICS_PARAMS "{\"order\": \"worst\", \"limit\": 100}"

/* The figures of the whole daemon. */
void metrics_write_daemon(const struct http *http, struct buffer *out);

/* Those within the token's reach, of which so many are named. */
enum { MOST_ALARMS = 1000 };
void metrics_write_alarms(const struct alarms *alarms, const struct grant *grant,
                          struct buffer *out);

/* From the result of that call. */
void metrics_write_models(const struct buffer *listing, struct buffer *out);
