/* What each path is for, who may ask for it, and what it answers. */
#pragma once

#include "daemon/http/exchange.h"

/* Judges a request by its headers alone. If it is refused, see the exchange's call.error. */
bool routes_admit(struct exchange *exchange, const char *path, const char *verb);

/* For a request that has come whole. It may have to wait, and is then called again. */
enum MHD_Result routes_serve(struct exchange *exchange, const char *path);

enum MHD_Result routes_refuse(const struct exchange *exchange);
