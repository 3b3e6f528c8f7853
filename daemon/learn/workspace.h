/* Scratch memory for one thread, shared by all its models. Nothing in it outlives a row, except
 * the slots of a packed batch's columns, which last for a slice. Untouched pages cost nothing. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/input/dates.h"
#include "daemon/learn/simd/simd.h"
#include "proto/limits.h"

enum {
    MOST_HEADS = 4,
    LEVELS = 3,
    MOST_DIMENSIONS = 256,    /* of the learnt kernel */
    EXEMPLAR_DIMENSIONS = 64, /* that novelty compares */
    /* The extra room pads a row, and keeps the arrays from sharing their low address bits. */
    ROW_ROOM = LIMIT_SPARSE_FEATURES + LIMIT_HISTORY + LIMIT_DATES * DATE_PARTS + 5 * ROW_PADDING,
    CENTRE_ROOM = LIMIT_BUDGET + 3 * CENTRE_BLOCK,
};

#define ALIGNED _Alignas(VECTOR_BYTES)

/* All that goes into one output's score, kept with a prediction until its label comes. */
struct opinions {
    float heads[MOST_HEADS], levels[LEVELS];
};

struct workspace {
    const struct simd *simd;

    /* By position in the row. */
    ALIGNED double values[ROW_ROOM];
    ALIGNED double z[ROW_ROOM];
    ALIGNED double direction[ROW_ROOM];
    ALIGNED float squashed[ROW_ROOM];
    ALIGNED float straight[ROW_ROOM]; /* what the trend's linear term sees */
    ALIGNED double trial_values[ROW_ROOM];
    uint32_t slots[ROW_ROOM];
    bool slot_taken[ROW_ROOM];

    /* By dimension of the kernel. */
    ALIGNED float point[LIMIT_KERNEL_FEATURES];
    ALIGNED float other_point[LIMIT_KERNEL_FEATURES];
    ALIGNED float plain[MOST_DIMENSIONS + CENTRE_BLOCK]; /* the point before it is embedded */
    ALIGNED float positions[MOST_DIMENSIONS];            /* the same, counted in knots */
    ALIGNED float hats[MOST_DIMENSIONS * KNOTS];
    ALIGNED float exemplar[EXEMPLAR_DIMENSIONS];
    ALIGNED float per_dimension[2][MOST_DIMENSIONS];

    /* By centre. */
    ALIGNED float distances[CENTRE_ROOM];
    ALIGNED float similarity[CENTRE_ROOM];
    ALIGNED float kernel_terms[CENTRE_ROOM];
    ALIGNED float per_centre[CENTRE_ROOM];

    /* By output, or by head and output. */
    double scores[LIMIT_CLASSES];
    double steady_score; /* the middle output, without what follows the latest rows */
    double kernel_score; /* before the backbone had its say */
    double wander;       /* the part of a kernel's score that follows a wandering level */
    double estimates[LIMIT_QUANTILES];
    double slopes[LIMIT_CLASSES];
    double probabilities[LIMIT_CLASSES];
    double answer[LIMIT_CLASSES]; /* of a detailed prediction: its probabilities or quantiles */
    double trial_scores[LIMIT_CLASSES];
    struct opinions opinions[LIMIT_CLASSES];
    double head_slopes[MOST_HEADS][LIMIT_CLASSES];
    float per_head[MOST_HEADS * LIMIT_CLASSES];

    /* Of the row whose late label has come. */
    double served_scores[LIMIT_CLASSES], served_history[LIMIT_HISTORY];
    struct opinions served_opinions[LIMIT_CLASSES];
};

struct workspace *workspace_new(const struct simd *simd);
void workspace_free(struct workspace *work);
