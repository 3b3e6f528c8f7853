/* The paths that InfluxDB's clients use, and the replies that they expect. */
#pragma once

#include "daemon/http/exchange.h"

/* Judges the headers and the URL of a write. If it is refused, see the exchange's call.error. */
bool influx_admit_write(struct exchange *exchange, const char *path);

/* These are as routes_serve. */
enum MHD_Result influx_serve_write(struct exchange *exchange, const char *path);
enum MHD_Result influx_serve_query(struct exchange *exchange, const char *path);
enum MHD_Result influx_serve_ping(struct exchange *exchange, const char *path);
enum MHD_Result influx_serve_health(struct exchange *exchange, const char *path);
