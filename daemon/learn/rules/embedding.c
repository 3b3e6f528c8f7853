#include "daemon/learn/rules/embedding.h"

enum { SCALES, LOGS, LOG_ENERGIES, LOG_GRADIENTS, MIXING_ENERGIES, PLANES };
enum { HEIGHTS, HEIGHT_ENERGIES, WARP_PLANES };

enum {
    /* An id or a rare word never recurs this often, and so never slows the kernel. */
    SIGHTINGS_TO_SEAT = 3,
    /* Rescaling the centres takes a pass over them, so gradients gather for this many steps. */
    RESCALE_EVERY = 16,
};

/* The knots run this far to either side of zero. */
#define KNOT_SPAN 3.0f

struct seat {
    uint16_t dimension; /* plus one; zero until it has one */
    uint8_t sightings;
    uint8_t varies; /* it is not a category or a flag, which are 1 whenever present */
};

static struct seat *seats_of(const struct embedding *embedding)
{
    return grid_row(&embedding->seats, 0);
}

static float *plane(const struct embedding *embedding, uint32_t which)
{
    return grid_floats(&embedding->planes, which);
}

static struct panel mixing_of(const struct embedding *embedding)
{
    return grid_panel(&embedding->mixing, embedding_mixed(embedding->dimensions), MIXED_DIMENSIONS);
}

bool embedding_reserve(struct embedding *embedding, uint32_t features, uint32_t dimensions)
{
    size_t row_bytes = (dimensions + 1) * sizeof(float);
    return grid_reserve_list(&embedding->seats, (features + 1) * sizeof(struct seat)) &&
           grid_reserve(&embedding->planes, PLANES, row_bytes) &&
           grid_reserve(&embedding->warps, WARP_PLANES, row_bytes * KNOTS) &&
           grid_reserve(&embedding->mixing, embedding_mixed(dimensions),
                        MIXED_DIMENSIONS * sizeof(float));
}

bool embedding_has(const struct embedding *embedding, uint32_t slot)
{
    return seats_of(embedding)[slot].dimension > 0;
}

static void spread_out(const struct embedding *embedding, const struct row *row,
                       struct workspace *work)
{
    const struct seat *seats = seats_of(embedding);
    memset(work->straight + (row->count & ~(ROW_PADDING - 1U)), 0, ROW_PADDING * sizeof(float));
    memset(work->plain, 0, round_up(embedding->dimensions + 1, MIXED_DIMENSIONS) * sizeof(float));
    for (uint32_t i = 0; i < row->count; i++) {
        uint32_t dimension = seats[row_slot(row, i)].dimension;
        if (dimension > 0)
            work->plain[dimension - 1] = work->squashed[i];
        /* A category without a dimension has only the linear term to speak through. */
        work->straight[i] = dimension == 0 && work->z[i] == 1 ? 3 : work->squashed[i];
    }
}

void embedding_locate(const struct embedding *embedding, const struct row *row,
                      struct workspace *work)
{
    const float *heights = grid_floats(&embedding->warps, HEIGHTS), last = KNOTS - 1;
    const float *scales = plane(embedding, SCALES), per_unit = last / (2 * KNOT_SPAN);
    struct panel mixing = mixing_of(embedding);
    spread_out(embedding, row, work);
    work->simd->combine(&mixing, work->plain, work->point);
    for (uint32_t i = 0; i < embedding->dimensions; i++, heights += KNOTS) {
        float position = work->plain[i] * per_unit + last / 2;
        position = position > 0 ? position : 0;
        position = work->positions[i] = position < last - 0.001f ? position : last - 0.001f;
        int knot = (int)position;
        float warp = heights[knot] + (position - (float)knot) * (heights[knot + 1] - heights[knot]);
        float mixed = i < MIXED_DIMENSIONS ? work->point[i] : 0;
        work->point[i] = scales[i] * (work->plain[i] + warp + mixed);
    }
    work->simd->expand(embedding->dimensions, work->positions, NULL, work->hats);
}

static void rescale(struct embedding *embedding, struct dictionary *dictionary, uint32_t dimension,
                    float ratio, struct workspace *work)
{
    float *coordinates = grid_floats(&dictionary->coordinates, dimension);
    work->simd->mix(dictionary_columns(dictionary), coordinates, ratio, coordinates, 0);
    work->point[dimension] *= ratio;
    plane(embedding, SCALES)[dimension] *= ratio;
}

uint32_t embedding_room(const struct embedding *embedding, const struct row *row)
{
    uint32_t room = embedding->dimensions;
    for (uint32_t i = 0; i < row->count && room < MOST_DIMENSIONS; i++)
        room += seats_of(embedding)[row_slot(row, i)].sightings == SIGHTINGS_TO_SEAT - 1;
    return room;
}

/* Sets the scales from their logarithms and the breadth, which has grown. */
static void fit_to_breadth(struct embedding *embedding, struct dictionary *dictionary,
                           struct workspace *work)
{
    for (uint32_t i = 0; i < embedding->dimensions; i++) {
        float scale = sqrtf(2.5f / embedding->state.breadth * expf(plane(embedding, LOGS)[i]));
        rescale(embedding, dictionary, i, scale / plane(embedding, SCALES)[i], work);
    }
}

/* A flag moves less than a number does, so it starts on a longer scale. Earlier labels start on a
 * short one: they must earn their way into the kernel, since the trend has them already. */
static void take_seat(struct embedding *embedding, struct seat *seat, bool is_history, float at,
                      struct workspace *work)
{
    uint32_t dimension = embedding->dimensions++;
    seat->dimension = (uint16_t)embedding->dimensions;
    work->point[dimension] = at;
    plane(embedding, SCALES)[dimension] = 1;
    plane(embedding, LOGS)[dimension] = is_history ? -2 : seat->varies ? 0 : 0.8f;
    embedding->state.breadth += (seat->varies ? 1 : 0.4f) * (is_history ? 0.1f : 1);
}

bool embedding_seat(struct embedding *embedding, struct dictionary *dictionary,
                    const struct row *row, struct workspace *work)
{
    uint32_t before = embedding->dimensions;
    for (uint32_t i = 0; i < row->count && embedding->dimensions < MOST_DIMENSIONS; i++) {
        struct seat *seat = &seats_of(embedding)[row_slot(row, i)];
        if (seat->dimension > 0 || work->z[i] == 0)
            continue;
        seat->varies |= work->z[i] != 1;
        if (++seat->sightings == SIGHTINGS_TO_SEAT)
            take_seat(embedding, seat, i >= row->count - row->history, work->squashed[i], work);
    }
    if (embedding->dimensions > before)
        fit_to_breadth(embedding, dictionary, work);
    return embedding->dimensions > before;
}

static void learn_scales(struct embedding *embedding, struct dictionary *dictionary,
                         struct workspace *work)
{
    float *ratios = work->per_dimension[0];
    struct adagrad step = {.slope = -1, .step = 0.34f, .prior = 0.01f};
    work->simd->step_logs(embedding->dimensions, plane(embedding, LOG_GRADIENTS),
                          plane(embedding, LOGS), plane(embedding, LOG_ENERGIES), step, 6, ratios);
    memset(plane(embedding, LOG_GRADIENTS), 0, embedding->dimensions * sizeof(float));
    for (uint32_t i = 0; i < embedding->dimensions; i++)
        rescale(embedding, dictionary, i, ratios[i], work);
}

static void learn_mixing(struct embedding *embedding, const float *slopes, struct workspace *work)
{
    struct panel mixing = mixing_of(embedding);
    struct adagrad step = {1, 0.04f / sqrtf(embedding->state.breadth), 0.05f};
    ALIGNED float moves[MIXED_DIMENSIONS] = {0};
    work->simd->adagrad(&(struct row){.count = mixing.rows}, moves,
                        plane(embedding, MIXING_ENERGIES), slopes, step);
    mixing.columns = mixing.rows;
    work->simd->add_outer(&mixing, work->plain, moves);
}

void embedding_learn(struct embedding *embedding, struct dictionary *dictionary, float *pulls,
                     struct workspace *work)
{
    uint32_t dimensions = embedding->dimensions;
    struct panel centres = dictionary_panel(dictionary, &dictionary->coordinates, dimensions);
    float *slopes = work->per_dimension[0], *spreads = work->per_dimension[1];
    work->simd->learnt_slopes(centres.columns, work->distances, work->similarity, pulls);
    work->simd->pull(&centres, work->point, pulls, slopes, spreads);
    for (uint32_t i = 0; i < dimensions; i++) {
        slopes[i] *= -2 * plane(embedding, SCALES)[i];
        plane(embedding, LOG_GRADIENTS)[i] += spreads[i];
    }
    memset(slopes + dimensions, 0,
           (round_up(dimensions, ROW_PADDING) - dimensions) * sizeof(float));

    learn_mixing(embedding, slopes, work);
    work->simd->expand(dimensions, work->positions, slopes, work->hats);
    work->simd->adagrad(&(struct row){.count = dimensions * KNOTS},
                        grid_floats(&embedding->warps, HEIGHTS),
                        grid_floats(&embedding->warps, HEIGHT_ENERGIES), work->hats,
                        (struct adagrad){1, 0.07f, 0.003f});
    if (++embedding->state.steps < 1000 || embedding->state.steps % RESCALE_EVERY == 0)
        learn_scales(embedding, dictionary, work);
}

void embedding_refresh(struct embedding *embedding, float keep)
{
    grid_scale_floats(&embedding->planes, LOG_ENERGIES, embedding->dimensions, keep);
    grid_scale_floats(&embedding->planes, MIXING_ENERGIES, embedding->dimensions, keep);
    grid_scale_floats(&embedding->warps, HEIGHT_ENERGIES, embedding->dimensions * KNOTS, keep);
}

static bool seats_match_dimensions(const struct embedding *embedding, uint32_t features)
{
    uint32_t seated = 0;
    for (uint32_t slot = 0; slot < features; slot++) {
        if (seats_of(embedding)[slot].dimension > embedding->dimensions)
            return false;
        seated += embedding_has(embedding, slot);
    }
    return seated == embedding->dimensions;
}

void embedding_archive(struct embedding *embedding, uint32_t features, struct archive *archive)
{
    if (!archive_count(archive, &embedding->dimensions,
                       features < MOST_DIMENSIONS ? features : MOST_DIMENSIONS) ||
        !archive_allocated(archive, embedding_reserve(embedding, features, embedding->dimensions)))
        return;
    size_t row_bytes = embedding->dimensions * sizeof(float);
    uint32_t mixed = embedding_mixed(embedding->dimensions);
    ARCHIVE(archive, embedding->state);
    grid_archive(&embedding->planes, PLANES, row_bytes, archive);
    grid_archive(&embedding->warps, WARP_PLANES, row_bytes * KNOTS, archive);
    grid_archive(&embedding->mixing, mixed, mixed * sizeof(float), archive);
    grid_archive(&embedding->seats, 1, features * sizeof(struct seat), archive);
    if (archive_loading(archive))
        archive_expect(archive, seats_match_dimensions(embedding, features));
}

void embedding_free(struct embedding *embedding)
{
    grid_free(&embedding->seats);
    grid_free(&embedding->planes);
    grid_free(&embedding->warps);
    grid_free(&embedding->mixing);
}
