/* The file of --config: settings first, and then sections. */
#pragma once

#include "daemon/settings/settings.h"

bool config_file_read(const char *path, struct settings *settings, struct error *error);
