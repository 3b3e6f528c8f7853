#include "daemon/learn/watch/novelty.h"

#include "daemon/learn/panel.h"
#include "daemon/learn/random.h"

/* A feature or category never seen before counts as this far out. */
#define STRANGER 4.0

/* Coarse values count in these. A scaler lets its centre stray about as far. */
#define COARSE_UNIT 0.0625f

static uint32_t dimensions_for(uint32_t features)
{
    return features < EXEMPLAR_DIMENSIONS ? features : EXEMPLAR_DIMENSIONS;
}

static size_t cell_bytes(const struct novelty *novelty)
{
    return novelty->coarse ? sizeof(int8_t) : sizeof(float);
}

static uint32_t kept(const struct novelty *novelty)
{
    return (uint32_t)lesser((double)novelty->state.count, novelty->capacity);
}

bool novelty_reserve(struct novelty *novelty, uint32_t features)
{
    if (features == 0)
        return true;
    uint32_t columns = CENTRE_BLOCK;
    while (columns <= novelty->state.count && columns < novelty->capacity)
        columns *= 2;
    if (novelty->coarse)
        return grid_reserve_unaligned(&novelty->exemplars, dimensions_for(features), columns);
    return grid_reserve(&novelty->exemplars, dimensions_for(features), columns * sizeof(float));
}

/* From work->z to work->exemplar. Returns the sum of the squares that have no place there. */
static double locate(uint32_t dimensions, const struct row *row, struct workspace *work)
{
    const float farthest = 1e15f;
    memset(work->exemplar, 0, sizeof work->exemplar);
    if (!row->slots) {
        uint32_t placed = row->count < dimensions ? row->count : dimensions;
        work->simd->narrow(placed, work->z, farthest, work->exemplar);
        return placed < row->count ? lesser(work->simd->norm(row->count - placed, work->z + placed),
                                            square(farthest))
                                   : 0;
    }
    double beyond = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        double z = clamp(work->z[i], -farthest, farthest);
        if (row->slots[i] < dimensions)
            work->exemplar[row->slots[i]] = (float)z;
        else
            beyond += square(z);
    }
    return beyond;
}

/* Squared, from work->exemplar. */
static double least_distance(const struct novelty *novelty, uint32_t dimensions,
                             struct workspace *work)
{
    const struct grid *grid = &novelty->exemplars;
    uint32_t count = kept(novelty), columns = round_up(count, CENTRE_BLOCK);
    if (novelty->coarse) {
        struct coarse_panel exemplars = {grid_row(grid, 0), grid->row_bytes, dimensions, columns,
                                         COARSE_UNIT};
        work->simd->coarse_distances(&exemplars, work->exemplar, work->per_centre);
    } else {
        struct panel exemplars = grid_panel(grid, dimensions, columns);
        work->simd->distances(&exemplars, work->exemplar, work->per_centre);
    }
    return work->per_centre[panel_least(work->per_centre, count, work->simd)];
}

void novelty_predict(const struct novelty *novelty, uint32_t features, const struct row *row,
                     struct prediction *prediction, struct workspace *work)
{
    uint32_t dimensions = dimensions_for(features);
    double squared = square(STRANGER) * row->strangers + locate(dimensions, row, work);
    if (novelty->state.count > 0 && dimensions > 0)
        squared += least_distance(novelty, dimensions, work);
    /* Rounding alone can put a row this far from its own copy, which must not seem novel. */
    double blur = novelty->coarse ? COARSE_UNIT / 2 * sqrt(dimensions) : 0;
    prediction->strangeness = sqrt(squared);
    prediction->novelty = prediction->strangeness / greater(novelty->state.usual, 1e-3 + blur);
    if (novelty->state.count < 2) /* there is nothing to compare with */
        prediction->novelty = 0;
}

static void keep(struct novelty *novelty, uint32_t dimension, uint32_t place, float z)
{
    void *cells = grid_row(&novelty->exemplars, dimension);
    if (novelty->coarse) /* unlike clamp, this makes a number of NaN */
        ((int8_t *)cells)[place] =
            (int8_t)lrint(lesser(greater(z / COARSE_UNIT, -INT8_MAX), INT8_MAX));
    else
        ((float *)cells)[place] = z;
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
        keep(novelty, i, (uint32_t)place, work->exemplar[i]);
}

void novelty_archive(struct novelty *novelty, uint32_t features, struct archive *archive)
{
    ARCHIVE(archive, novelty->state);
    if (archive_loading(archive))
        archive_allocated(archive, novelty_reserve(novelty, features));
    grid_archive(&novelty->exemplars, dimensions_for(features), kept(novelty) * cell_bytes(novelty),
                 archive);
}

void novelty_free(struct novelty *novelty)
{
    grid_free(&novelty->exemplars);
}
