/* One line for each event, on stderr. Users' text goes through QUOTE first. */
#pragma once

#include <stdio.h>

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };

/* Every secret that learnd makes starts so. Wherever one is pasted, the log leaves it out. */
#define SECRET_MARK "learnd_secret_"

__attribute__((format(printf, 2, 3))) void log_line(enum log_level level, const char *format, ...);

/* Writes a line with the same care: no secret, and no control character. It alters `line`. */
void log_write(FILE *stream, const char *prefix, char *line);
