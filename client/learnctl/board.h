/* Lays out one frame of `top`, for a window or for a pipe. */
#pragma once

#include "client/learnctl/caption.h"
#include "client/learnctl/survey.h"

enum tone { TONE_PLAIN, TONE_STRONG, TONE_GOOD, TONE_DOUBTFUL, TONE_BAD, TONE_COUNT };

/* The lines above the first model. */
enum { BOARD_HEAD_LINES = 4 };

struct board {
    int width, height;
    bool live;           /* so there are rates and trends to show */
    const char *trouble; /* why the figures are stale, or NULL */

    /* Called in reading order, for places within the board. */
    void (*put)(struct board *board, int line, int column, const struct caption *caption,
                enum tone tone);
    int line, column; /* for `put` to keep its place in */
};

void board_draw(struct board *board, const struct survey *survey, const struct invocation *given);
