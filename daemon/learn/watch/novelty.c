#include "daemon/learn/watch/novelty.h"

#include "daemon/learn/panel.h"
#include "daemon/learn/random.h"

/* A feature or category never seen before counts as this far out. */
#define STRANGER 4.0

static uint32_t dimensions_for(uint32_t features)
{
    return features < EXEMPLAR_DIMENSIONS ? features : EXEMPLAR_DIMENSIONS;
}

static uint32_t kept(const struct novelty *novelty)
{
    return (uint32_t)lesser((double)novelty->state.count, novelty->capacity);
}

bool novelty_reserve(struct novelty *novelty, uint32_t features)
{
    return grid_reserve(&novelty->exemplars, dimensions_for(features),
                        novelty->capacity * sizeof(float));
}

void novelty_predict(const struct novelty *novelty, uint32_t features, const struct row *row,
                     struct prediction *prediction, struct workspace *work)
{
    struct panel exemplars = grid_panel(&novelty->exemplars, dimensions_for(features),
                                        round_up(kept(novelty), CENTRE_BLOCK));
    double squared = square(STRANGER) * row->strangers;
    memset(work->exemplar, 0, sizeof work->exemplar);
    for (uint32_t i = 0; i < row->count; i++) {
        double z = clamp(work->z[i], -1e15, 1e15);
        if (row_slot(row, i) < exemplars.rows)
            work->exemplar[row_slot(row, i)] = (float)z;
        else
            squared += square(z);
    }
    if (exemplars.columns > 0) {
        work->simd->distances(&exemplars, work->exemplar, work->per_centre);
        squared += work->per_centre[panel_least(work->per_centre, kept(novelty), work->simd)];
    }
    prediction->strangeness = sqrt(squared);
    prediction->novelty = prediction->strangeness / greater(novelty->state.usual, 1e-3);
    if (novelty->state.count < 2) /* there is nothing to compare with */
        prediction->novelty = 0;
}

void novelty_learn(struct novelty *novelty, uint32_t features, const struct prediction *prediction,
                   const struct workspace *work)
{
    double count = (double)novelty->state.count++ + 1, *usual = &novelty->state.usual;
    if (count <= 100 || *usual == 0) /* about the largest so far, which early rows overstate */
        *usual = greater(0.97 * *usual, prediction->strangeness);
    else
        *usual *=
            1 + greater(0.02, 30 / (count + 100)) * ((prediction->strangeness > *usual) - 0.01);
    *usual *= *usual > 1e-30;

    /* A uniform sample, until that would stop following the stream. */
    double among = lesser(count, 32.0 * novelty->capacity);
    double place =
        count <= novelty->capacity ? count - 1 : random_fraction(&novelty->state.random) * among;
    for (uint32_t i = 0; place < novelty->capacity && i < dimensions_for(features); i++)
        grid_floats(&novelty->exemplars, i)[(uint32_t)place] = work->exemplar[i];
}

void novelty_archive(struct novelty *novelty, uint32_t features, struct archive *archive)
{
    ARCHIVE(archive, novelty->state);
    grid_archive(&novelty->exemplars, dimensions_for(features), kept(novelty) * sizeof(float),
                 archive);
}

void novelty_free(struct novelty *novelty)
{
    grid_free(&novelty->exemplars);
}
