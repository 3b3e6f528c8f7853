#include "daemon/log.h"

#include "proto/clock.h"
#include "proto/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A kind may have a burst of lines at once, and earns one back with each gap that passes. */
enum { BURST = 40, GAP_MS = 2000, MOST_KINDS = 128, LINE_SIZE = 2048 };

struct kind {
    const char *key;
    enum log_level level;
    int64_t repaid_at; /* when it will have its whole burst again */
    size_t left_out;
    char first_left_out[160];
};

static const struct {
    const char *name, *plain, *journal;
} levels[LOG_LEVELS] = {
    {"info", "learnd: ", "<6>"},
    {"warning", "learnd: warning: ", "<4>warning: "},
    {"error", "learnd: error: ", "<3>error: "},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kind kinds[MOST_KINDS];
static _Atomic enum log_level threshold;

const char *log_level_name(enum log_level level)
{
    return levels[level].name;
}

void log_set_threshold(enum log_level least)
{
    threshold = least;
}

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

/* The variable is inherited even where stderr is not, so it names the stream that it means. */
static bool goes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    char name[48];
    if (!journal || fstat(STDERR_FILENO, &stream) != 0)
        return false;
    snprintf(name, sizeof name, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return strcmp(name, journal) == 0;
}

static void emit(enum log_level level, char *line)
{
    log_write(stderr, goes_to_journal() ? levels[level].journal : levels[level].plain, line);
}

static void report_left_out(struct kind *kind)
{
    char line[LINE_SIZE];
    if (kind->left_out == 0)
        return;
    snprintf(line, sizeof line, "%zu line(s) were left out, like this one: %s", kind->left_out,
             kind->first_left_out);
    kind->left_out = 0;
    emit(kind->level, line);
}

/* Should there ever be more kinds than places, the rest share the last. */
static struct kind *find_kind(const char *key)
{
    struct kind *kind = kinds;
    while (kind->key && kind->key != key && kind < kinds + MOST_KINDS - 1)
        kind++;
    kind->key = key;
    return kind;
}

static bool spend(struct kind *kind)
{
    int64_t now = clock_ms();
    if (kind->repaid_at - now > (BURST - 1) * GAP_MS)
        return false;
    kind->repaid_at = (kind->repaid_at > now ? kind->repaid_at : now) + GAP_MS;
    return true;
}

__attribute__((format(printf, 3, 0))) static void record(const char *key, enum log_level level,
                                                         const char *format, va_list arguments)
{
    if (level < threshold)
        return;
    pthread_mutex_lock(&lock);
    struct kind *kind = find_kind(key);
    kind->level = level;
    if (spend(kind)) {
        char line[LINE_SIZE];
        vsnprintf(line, sizeof line, format, arguments);
        report_left_out(kind);
        emit(level, line);
    } else if (kind->left_out++ == 0) {
        vsnprintf(kind->first_left_out, sizeof kind->first_left_out, format, arguments);
    }
    pthread_mutex_unlock(&lock);
}

void log_line(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(format, level, format, arguments);
    va_end(arguments);
}

void log_kind(const char *kind, enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(kind, level, format, arguments);
    va_end(arguments);
}

void log_flush(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MOST_KINDS; i++)
        report_left_out(&kinds[i]);
    pthread_mutex_unlock(&lock);
}
