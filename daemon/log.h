/* One line for each event, on stderr, from any thread. Users' text goes through QUOTE first.
 *
 * Each kind of event has an allowance of its own, so a flood of one hides no other. */
#pragma once

#include <stdio.h>

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_LEVELS };

/* Every secret that learnd makes starts so. Wherever one is pasted, the log leaves it out. */
#define SECRET_MARK "learnd_secret_"

const char *log_level_name(enum log_level level);
void log_set_threshold(enum log_level least);

/* The format is what makes its kind. */
__attribute__((format(printf, 2, 3))) void log_line(enum log_level level, const char *format, ...);

/* For a format that serves several kinds. `kind` is a string literal. */
__attribute__((format(printf, 3, 4))) void log_kind(const char *kind, enum log_level level,
                                                    const char *format, ...);

/* Says how many lines have been left out, without waiting for the next of their kind. */
void log_flush(void);

/* Writes a line with the same care: no secret, and no control character. It alters `line`. */
void log_write(FILE *stream, const char *prefix, char *line);
