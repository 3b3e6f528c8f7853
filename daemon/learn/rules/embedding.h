/* The space in which the learnt kernel, exp(-distance), measures distance.
 *
 * Three maps lead there, and each follows the loss's gradient. A warp of each feature spreads out
 * the values where much happens. A linear mixing lets combinations of features count. A scale for
 * each dimension finds the bandwidth, and mutes what is useless.
 *
 * Only a bounded number of features get a dimension: those that recur, first come, first served. */
#pragma once

#include "daemon/learn/rules/dictionary.h"
#include "daemon/learn/workspace.h"

/* So many dimensions take part in whatever costs their square. */
enum { MIXED_DIMENSIONS = CENTRE_BLOCK };

struct embedding {
    struct grid seats;  /* one row, by slot */
    struct grid planes; /* by dimension */
    struct grid warps;  /* heights and their energies, by dimension and knot */
    struct grid mixing; /* what is added to the identity; a row for each input */
    uint32_t dimensions;
    struct {
        float breadth; /* the dimensions' total variance, roughly */
        uint32_t steps;
    } state;
};

static inline uint32_t embedding_mixed(uint32_t dimensions)
{
    return dimensions < MIXED_DIMENSIONS ? dimensions : MIXED_DIMENSIONS;
}

bool embedding_reserve(struct embedding *embedding, uint32_t features, uint32_t dimensions);

bool embedding_has(const struct embedding *embedding, uint32_t slot);

/* From work->squashed to work->straight, ->plain, ->positions, ->hats and ->point. */
void embedding_locate(const struct embedding *embedding, const struct row *row,
                      struct workspace *work);

/* How many dimensions there may be after embedding_seat on this row. */
uint32_t embedding_room(const struct embedding *embedding, const struct row *row);

/* Gives dimensions to the row's features that have earned one. Returns whether any had. */
bool embedding_seat(struct embedding *embedding, struct dictionary *dictionary,
                    const struct row *row, struct workspace *work);

/* `pulls` is dloss/dK for each centre. Follows an evaluation; uses up `pulls` and work->hats. The
 * centres and work->point keep their places as the scales change. */
void embedding_learn(struct embedding *embedding, struct dictionary *dictionary, float *pulls,
                     struct workspace *work);

/* See the learner's `refresh`. */
void embedding_refresh(struct embedding *embedding, float keep);

void embedding_archive(struct embedding *embedding, uint32_t features, struct archive *archive);
void embedding_free(struct embedding *embedding);
