/* The life of a running daemon: it sets up the declared models, listens, reloads, and stops. */
#pragma once

#include "daemon/api/service.h"
#include "daemon/settings/settings.h"

/* Returns once the service has stopped; false if it never came to listen. */
bool supervisor_run(uv_loop_t *loop, struct service *service, struct settings *settings,
                    const struct settings_sources *sources, struct error *error);
