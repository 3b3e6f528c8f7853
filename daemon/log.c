#include "daemon/log.h"

#include "proto/text.h"

#include <ctype.h>
#include <stdarg.h>

static void hide_secrets(char *line)
{
    while ((line = strstr(line, SECRET_MARK)))
        for (line += strlen(SECRET_MARK); isxdigit((unsigned char)*line); line++)
            *line = '*';
}

/* Paths are not quoted, lest they be shortened, and they too can hold a line break. */
static void escape(struct text line, char *shown, size_t size)
{
    shown[0] = '\0';
    for (size_t used = 0; line.size > 0 && used + TEXT_CHARACTER_SIZE <= size;) {
        text_show_next(&line, shown + used);
        used += strlen(shown + used);
    }
}

void log_write(FILE *stream, const char *prefix, char *line)
{
    char shown[8 << 10];
    hide_secrets(line);
    escape(text_of(line), shown, sizeof shown);
    fprintf(stream, "%s%s\n", prefix, shown);
}

void log_line(enum log_level level, const char *format, ...)
{
    static const char *const prefixes[] = {"learnd: ", "learnd: warning: ", "learnd: error: "};
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log_write(stderr, prefixes[level], line);
}
