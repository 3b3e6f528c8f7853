#include "client/learnctl/board.h"

#include "client/learnctl/times.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

enum column { SAMPLES, RATE, ERROR, BASELINE, VERDICT, DRIFTS, TREND, AGE, COLUMN_COUNT };

static const struct {
    const char *title;
    int least_width; /* so that the table keeps still while its figures change */
    bool flush_left;
} columns[COLUMN_COUNT] = {
    [SAMPLES] = {"samples", 7, false},
    [RATE] = {"per s", 5, false},
    [ERROR] = {"error", 7, false},
    [BASELINE] = {"baseline", 8, false},
    [VERDICT] = {"verdict", 7, true},
    [DRIFTS] = {"drifts", 6, false},
    [TREND] = {"trend", SURVEY_READINGS, true},
    [AGE] = {"age", 6, false},
};

/* A window that leaves names less than this loses its wide gaps, then columns in this order. */
enum { NAME_ROOM = 14 };
static const enum column expendable[] = {DRIFTS, AGE, TREND, RATE, SAMPLES, BASELINE, ERROR};

struct layout {
    int name_width, gap;
    int widths[COLUMN_COUNT]; /* 0 for one that is left out */
};

struct cell {
    char string[64];
};

static enum tone tone_of(enum verdict verdict)
{
    static const enum tone tones[VERDICT_COUNT] = {
        [VERDICT_DAMAGED] = TONE_BAD,
        [VERDICT_WORSE] = TONE_BAD,
        [VERDICT_LEVEL] = TONE_DOUBTFUL,
        [VERDICT_BETTER] = TONE_GOOD,
    };
    return tones[verdict];
}

/* The scale spans at least a fifth of the largest error, so that mere noise looks flat. */
static struct cell sparkline(const struct course *course)
{
    static const char *const bars[][8] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                          {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < course->count; i++) {
        low = fmin(low, course->readings[i].error);
        high = fmax(high, course->readings[i].error);
    }
    struct cell cell = {""};
    char *end = cell.string;
    for (size_t i = 0; i < course->count; i++) {
        double error = course->readings[i].error;
        double height = fmax((error - low) / fmax(high - low, high / 5), 0);
        end = stpcpy(end,
                     isnan(error) ? " " : bars[caption_has_unicode()][lround(7 * fmin(height, 1))]);
    }
    return cell;
}

static struct figure figure_of_rate(double rate)
{
    return rate >= 9.5 ? figure_of_count((uint64_t)llround(rate)) : figure_of_number(rate, 2);
}

static struct figure figure_for(const struct course *course, enum column column)
{
    const struct summary *model = &course->summary;
    switch (column) {
    case SAMPLES:
        return figure_of_count(model->seen);
    case RATE:
        return figure_of_rate(course_rate(course));
    case ERROR:
        return figure_of_score(model->recent, model->classifies);
    case BASELINE:
        return figure_of_score(model->baseline, model->classifies);
    case DRIFTS:
        return figure_of_count(model->drifts);
    default:
        return times_age(model->time);
    }
}

/* For NULL, the column's title. */
static struct caption caption_for(const struct course *course, enum column column)
{
    if (!course)
        return caption_of(columns[column].title, INT_MAX);
    if (column == VERDICT)
        return caption_of(verdict_word(course->summary.verdict), INT_MAX);
    if (course->summary.verdict == VERDICT_DAMAGED)
        return caption_of("", 0);
    return caption_of(
        column == TREND ? sparkline(course).string : figure_for(course, column).string, INT_MAX);
}

static int room_for_names(const struct layout *layout, int width)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        width -= layout->widths[column] ? layout->gap + layout->widths[column] : 0;
    return width;
}

static void squeeze(struct layout *layout, int width)
{
    int wanted = MIN(layout->name_width, NAME_ROOM);
    if (room_for_names(layout, width) < layout->name_width)
        layout->gap = 1;
    for (size_t i = 0; i < COUNT_OF(expendable) && room_for_names(layout, width) < wanted; i++)
        layout->widths[expendable[i]] = 0;
    layout->name_width = MAX(MIN(layout->name_width, room_for_names(layout, width)), 0);
}

static struct layout lay_out(const struct board *board, const struct course *courses, int count)
{
    struct layout layout = {.name_width = (int)strlen("model"), .gap = 2};
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        layout.widths[column] = columns[column].least_width;
    for (const struct course *course = courses; course < courses + count; course++) {
        layout.name_width =
            wider(layout.name_width, caption_of(course->summary.name, INT_MAX).width);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            layout.widths[column] = wider(layout.widths[column], caption_for(course, column).width);
    }
    if (!board->live)
        layout.widths[RATE] = layout.widths[TREND] = 0;
    squeeze(&layout, board->width);
    return layout;
}

/* Returns the column after it. */
static int put(struct board *board, int line, int column, struct caption caption, enum tone tone)
{
    if (line < board->height && caption.width > 0 && caption.width <= board->width - column)
        board->put(board, line, column, &caption, tone);
    return column + caption.width;
}

static int say(struct board *board, int line, int column, const char *words, enum tone tone)
{
    return put(board, line, column, caption_of(words, board->width - column), tone);
}

/* For NULL, the titles. */
static void draw_row(struct board *board, const struct layout *layout, int line,
                     const struct course *course)
{
    enum tone tone = course ? TONE_PLAIN : TONE_STRONG;
    int edge = layout->name_width;
    put(board, line, 0, caption_of_name(course ? course->summary.name : "model", edge), tone);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        int width = layout->widths[column];
        if (width == 0)
            continue;
        struct caption caption = caption_for(course, column);
        edge += layout->gap + width;
        put(board, line, edge - (columns[column].flush_left ? width : caption.width), caption,
            course && column == VERDICT ? tone_of(course->summary.verdict) : tone);
    }
}

static void draw_totals(struct board *board, const struct totals *totals)
{
    char line[160];
    int size =
        snprintf(line, sizeof line, "%s sample%s", COUNT(totals->seen), PLURAL(totals->seen));
    if (!isnan(totals->rate))
        size += sprintf(line + size, ", %s a second", figure_of_rate(totals->rate).string);
    sprintf(line + size, ", %s drift event%s", COUNT(totals->drifts), PLURAL(totals->drifts));
    say(board, 0, 0, line, TONE_STRONG);
}

static void draw_verdicts(struct board *board, const struct totals *totals)
{
    char words[64];
    const char *joint = ": ";
    snprintf(words, sizeof words, "%s model%s", COUNT(totals->models), PLURAL(totals->models));
    int column = say(board, 1, 0, words, TONE_STRONG);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        uint64_t count = totals->verdicts[verdict];
        if (count == 0)
            continue;
        snprintf(words, sizeof words, "%s %s%s", COUNT(count), verdict_word(verdict),
                 verdict == VERDICT_TEMPLATE ? PLURAL(count) : "");
        column = say(board, 1, say(board, 1, column, joint, TONE_PLAIN), words, tone_of(verdict));
        joint = ", ";
    }
}

static void draw_notice(struct board *board)
{
    if (board->trouble)
        say(board, 2, say(board, 2, 0, "Out of date: ", TONE_BAD), board->trouble, TONE_BAD);
    else if (board->live)
        say(board, 2, 0, "Worst first, by recent error beside the better baseline. q quits.",
            TONE_PLAIN);
}

void board_draw(struct board *board, const struct survey *survey, const struct invocation *given)
{
    int count = MIN((int)survey->count, MAX(board->height - BOARD_HEAD_LINES, 0));
    draw_totals(board, &survey->totals);
    draw_verdicts(board, &survey->totals);
    draw_notice(board);
    if (survey->count == 0) {
        say(board, BOARD_HEAD_LINES - 1, 0, listing_excuse(given), TONE_PLAIN);
        return;
    }
    struct layout layout = lay_out(board, survey->worst, count);
    draw_row(board, &layout, BOARD_HEAD_LINES - 1, NULL);
    for (int i = 0; i < count; i++)
        draw_row(board, &layout, BOARD_HEAD_LINES + i, &survey->worst[i]);
}
