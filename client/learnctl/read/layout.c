#include "client/learnctl/read/layout.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/glimpse.h"
#include "client/learnctl/show.h"

#include <math.h>

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200 };

/* The earlier wins a tie: a comma may be a decimal one, and a space is found in any text. */
static const struct {
    char byte;
    const char *name;
} separators[] = {
    {'\t', "tabs"}, {';', "semicolons"}, {'|', "vertical bars"}, {',', "commas"}, {' ', "spaces"},
};

/* Returns the separator that the line names, or 0. */
static char take_separator_line(struct lines *lines)
{
    struct lines ahead = lines_ahead(lines);
    struct text line;
    struct error ignored;
    if (lines_next(&ahead, 0, &line, &ignored) != STEP_ROW)
        return 0;
    size_t quotes = text_take(&line, "\"");
    if (!text_take(&line, "sep=") || line.size != 1 + quotes || !layout_is_separator(line.bytes[0]))
        return 0;
    char separator = line.bytes[0];
    lines_next(lines, 0, &line, &ignored);
    return separator;
}

/* The right separator splits every row, and into the same number of cells. Spaces must do
 * so without fail to count in full. */
static size_t merit(const struct glimpse *glimpse)
{
    size_t points = 0;
    for (const struct shape *row = glimpse->rows; row < glimpse->rows + glimpse->count; row++)
        if (row->width > 1 && !row->split_at_padding)
            points += row->width == glimpse->width ? 2 : 1;
    if (glimpse->separator != ' ' || points == 2 * glimpse->count)
        return points;
    return glimpse->rows[0].width > 1 && glimpse->rows[1].width > 1 ? points / 2 : 0;
}

static void take_best_glimpse(struct glimpse *best, const struct lines *lines, const char *target)
{
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        struct glimpse glimpse;
        glimpse_take(&glimpse, lines, separators[i].byte, target);
        if (merit(&glimpse) > most || (most == 0 && glimpse.separator == ',')) {
            most = merit(&glimpse);
            *best = glimpse;
        }
    }
}

/* A title is mostly empty; or it has its own width, and is a comment or stands above more words. */
static bool is_title(const struct glimpse *glimpse, const struct shape *row)
{
    bool is_odd = row->width != glimpse->width && row->filled != glimpse->filled;
    bool precedes_words = row[1].width > 0 && row[1].figures == 0;
    return row->starts_with_word &&
           (2 * row->filled <= glimpse->filled || (is_odd && (row->is_comment || precedes_words)));
}

static size_t find_top(const struct glimpse *glimpse)
{
    size_t top = 0;
    while (top + 1 < glimpse->count && is_title(glimpse, &glimpse->rows[top]))
        top++;
    for (size_t i = top; i < glimpse->count; i++)
        if (glimpse->rows[i].names_target)
            return i;
    for (size_t i = top; i-- > 0;)
        if (glimpse->rows[i].names_target)
            return i;
    return top;
}

/* Numbers can be names, if they count the columns or the years. A few could as well be data. */
static enum header judge_header(const struct shape *row)
{
    double first = row->counts_from;
    if (row->names_target || row->width == 0 || (first == 0 && row->figures > 2) ||
        (first >= FIRST_YEAR && first <= LAST_YEAR))
        return HEADER_PRESENT;
    if (row->fractions == 0 && 2 * row->figures < row->filled)
        return HEADER_PRESENT;
    return first <= 1 ? HEADER_UNKNOWN : HEADER_ABSENT;
}

/* They are quoted or count the rows; otherwise the extra cell may be half of 1,5. */
static bool has_row_names(const struct glimpse *glimpse, size_t top)
{
    bool all_end_empty = true, all_named = true;
    for (size_t i = top + 1; i < glimpse->count; i++) {
        const struct shape *row = &glimpse->rows[i];
        if (row->width != glimpse->width)
            continue;
        all_end_empty &= row->ends_empty;
        all_named &= row->starts_with_quote || row->serial == i - top;
    }
    return glimpse->rows[top].width + 1 == glimpse->width && all_named && !all_end_empty;
}

/* Returns what is known of the header. `is_settled` says that a row of data has come. */
static enum header lay_out(struct layout *layout, const struct glimpse *glimpse,
                           const struct invocation *given, bool *is_settled)
{
    size_t top = given->has_skip || given->header == HEADER_ABSENT ? 0 : find_top(glimpse);
    enum header header = given->header ? given->header : judge_header(&glimpse->rows[top]);
    *layout = (struct layout){
        .separator = glimpse->separator,
        .top = glimpse->rows[top].line,
        .titles = top,
        .width = glimpse->width,
        .has_header = header == HEADER_PRESENT,
        .has_row_names = header == HEADER_PRESENT && has_row_names(glimpse, top),
    };
    *is_settled = top + layout->has_header < glimpse->count && glimpse->width > 0;
    return header;
}

bool layout_find(struct layout *layout, struct lines *lines, const struct invocation *given,
                 struct error *error)
{
    struct glimpse glimpse;
    enum header header;
    char separator = take_separator_line(lines);
    if (given->separator || given->format == FORMAT_TSV)
        separator = (char)(given->separator ? given->separator : '\t');
    for (bool is_settled;;) {
        if (separator)
            glimpse_take(&glimpse, lines, separator, given->target);
        else
            take_best_glimpse(&glimpse, lines, given->target);
        header = lay_out(layout, &glimpse, given, &is_settled);
        if (is_settled || !lines_can_gather(lines))
            break;
        if (!lines_gather(lines, error))
            return false;
    }
    if (glimpse.count == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "it is empty; a header and rows were expected");
    return header != HEADER_UNKNOWN ||
           FAIL(error, ERROR_BAD_OPTION,
                "these numbers may name the columns or be data; give --header or --no-header");
}

void layout_describe(const struct layout *layout, char *out, size_t size)
{
    struct quoted other = text_quote((struct text){&layout->separator, 1});
    const char *name = other.string;
    char titles[80] = "";
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        name = separators[i].byte == layout->separator ? separators[i].name : name;
    if (layout->titles > 0)
        snprintf(titles, sizeof titles, ", from line %s (--skip overrides this)",
                 COUNT(layout->top));
    snprintf(out, size, "a table separated by %.16s%s%s", name, titles,
             layout->has_header ? "" : ", with no header, so its columns count from 0");
}
