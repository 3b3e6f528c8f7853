/* inih splits the entries. It is given whole lines only, and no headings: it would cut a long line
 * in two, shorten a heading, and pass over an empty section, all without a word. */
#include "daemon/settings/ini_file.h"

#include "daemon/settings/settings.h"
#include "proto/text.h"

#include <errno.h>
#include <ini.h>

#define BLANKS " \t"
#define COMMENT_MARKS ";#"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { LINE_SIZE = 2 * PATH_MAX };

struct entry_reading {
    struct ini_file *file;
    struct error *error;
};

static char *trim(char *text)
{
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS, text[size - 1]))
        text[--size] = '\0';
    return text + strspn(text, BLANKS);
}

static bool unquote(char **text, struct error *error)
{
    char *start = *text;
    size_t size = strlen(start);
    if (strstr(start, "“") == start || strstr(start, "‘") == start)
        return MISTAKE(error, "the quotes are curly; use straight ones, or none");
    if (start[0] != '"' && start[0] != '\'')
        return true;
    if (size < 2 || start[size - 1] != start[0])
        return MISTAKE(error, "a quote is not closed; # or ; after a space starts a comment");
    start[size - 1] = '\0';
    *text = start + 1;
    return true;
}

static bool take_heading(struct ini_file *file, char *inside, struct error *error)
{
    char *end = strchr(inside, ']');
    if (!end || !strchr(COMMENT_MARKS, *trim(end + 1)))
        return MISTAKE(error, "a heading is [KIND NAME], alone on its line");
    *end = '\0';
    char *kind = trim(inside), *gap = kind + strcspn(kind, BLANKS), *name = trim(gap);
    *gap = '\0';
    return file->on_section_end(file, error) && unquote(&name, error) &&
           file->on_heading(file, kind, name, error);
}

static int on_entry(void *context, const char *section, const char *key, const char *value)
{
    struct entry_reading *reading = context;
    char copy[LINE_SIZE], *bare = copy;
    (void)section;
    snprintf(copy, sizeof copy, "%s", value);
    return unquote(&bare, reading->error) &&
           reading->file->on_entry(reading->file, key, bare, reading->error);
}

/* They come with text copied from a web page, and cannot be seen. In quotes they are kept. */
static void blank_no_break_spaces(char *line)
{
    const char *quote = line + strcspn(line, "\"'");
    while ((line = strstr(line, NO_BREAK_SPACE)) && line < quote)
        line[0] = line[1] = ' ';
}

static bool take_line(struct ini_file *file, char *line, struct error *error)
{
    if (strstr(line, TEXT_BYTE_ORDER_MARK) == line)
        line += strlen(TEXT_BYTE_ORDER_MARK);
    blank_no_break_spaces(line);
    line = trim(line);
    if (strchr(COMMENT_MARKS, line[0])) /* or it is empty */
        return true;
    if (!text_is_utf8(text_of(line)))
        return MISTAKE(error, "this is not UTF-8 text; save the file as UTF-8");
    if (line[0] == '[')
        return take_heading(file, line + 1, error);
    error_set(error, ERROR_BAD_OPTION, "a line is KEY = VALUE, a [heading] or a # comment");
    return ini_parse_string(line, on_entry, &(struct entry_reading){file, error}) == 0;
}

/* A line ends with LF, CR LF or CR. */
static bool read_line(FILE *stream, char line[LINE_SIZE], struct error *error)
{
    size_t size = 0;
    int byte;
    while ((byte = getc(stream)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == '\0')
            return MISTAKE(error, "this is not UTF-8 text; save the file as UTF-8");
        if (size == LINE_SIZE - 1)
            return MISTAKE(error, "the line is too long");
        line[size++] = (char)byte;
    }
    line[size] = '\0';
    if (byte == '\r' && (byte = getc(stream)) != '\n')
        ungetc(byte, stream);
    return !ferror(stream) || MISTAKE(error, "%s", strerror(errno));
}

static bool take_lines(struct ini_file *file, FILE *stream, struct error *error)
{
    char line[LINE_SIZE];
    for (file->line = 1; !feof(stream); file->line++)
        if (!read_line(stream, line, error) || !take_line(file, line, error))
            return false;
    return file->on_section_end(file, error);
}

bool ini_file_read(struct ini_file *file, struct error *error)
{
    static char comment_marks[] = COMMENT_MARKS;
    ini_inline_comment_prefixes = comment_marks;
    ini_max_line = LINE_SIZE + 2;
    FILE *stream = fopen(file->source, "re");
    if (!stream)
        return MISTAKE(error, "cannot read %s: %s", file->path, strerror(errno));
    bool good = take_lines(file, stream, error);
    fclose(stream);
    if (!good)
        error_prefix(error, "%s:%u", file->path, file->line);
    return good;
}
