/* One line for each event, on stderr. Users' text goes through QUOTE first. */
#pragma once

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };

__attribute__((format(printf, 2, 3))) void log_line(enum log_level level, const char *format, ...);
