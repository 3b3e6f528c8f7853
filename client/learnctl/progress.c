#include "client/learnctl/progress.h"

#include "client/learnctl/show.h"
#include "proto/clock.h"

#include <math.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, REDRAW_MS = 100 };

#define ERASE_LINE "\r\033[K"

struct progress progress_start(const struct source *source)
{
    return (struct progress){.started_ms = clock_ms(),
                             .wanted = source->file && isatty(STDERR_FILENO)};
}

double progress_seconds(const struct progress *progress)
{
    return fmax((double)(clock_ms() - progress->started_ms), 1) / 1000;
}

static void draw_bar(const struct source *source)
{
    char bar[BAR_WIDTH + 1] = {0};
    double share = fmin((double)source->lines.bytes_read / (double)source->lines.bytes_in_all, 1);
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    fprintf(stderr, "[%-*s] %3.0f%%  ", BAR_WIDTH, bar, floor(100 * share));
}

void progress_draw(struct progress *progress, const struct source *source, uint64_t rows, bool now)
{
    if (!progress->wanted ||
        (progress->visible && !now && clock_ms() - progress->drawn_ms < REDRAW_MS))
        return;
    fputs(ERASE_LINE, stderr);
    if (source->lines.bytes_in_all > 0)
        draw_bar(source);
    fprintf(stderr, "%s row%s, %s a second", COUNT(rows), PLURAL(rows),
            COUNT((uint64_t)((double)rows / progress_seconds(progress))));
    progress->visible = true;
    progress->drawn_ms = clock_ms();
}

void progress_erase(struct progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    progress->visible = false;
}
