/* A progress bar on stderr, if that is a terminal. */
#pragma once

#include "client/learnctl/read/source.h"

struct progress {
    int64_t started_ms, drawn_ms;
    bool wanted, visible;
};

struct progress progress_start(const struct source *source);
double progress_seconds(const struct progress *progress);

/* Redraws a few times a second at most, or at once if `now`. */
void progress_draw(struct progress *progress, const struct source *source, uint64_t rows, bool now);

/* Call it before printing anything else. */
void progress_erase(struct progress *progress);
