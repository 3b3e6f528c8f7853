/* The file of --config: settings first, and then sections. */
#pragma once

#include "daemon/settings/settings.h"

/* It is read from `source`, which may be a copy. */
bool config_file_read(const char *path, const char *source, struct settings *settings,
                      struct error *error);
