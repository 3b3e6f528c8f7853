#include "daemon/learn/metric.h"

#include "daemon/learn/tune.h"

enum { LOGS, ENERGIES, ROOTS, PLANES };

/* An id or a rare word never recurs this often, and so never slows the kernel. */
enum { SIGHTINGS_TO_SEAT = 3 };

struct seat {
    uint16_t dimension; /* plus one; zero until it has one */
    uint8_t sightings;
    uint8_t varies; /* it is not a category or a flag, which are 1 whenever present */
};

static struct seat *seats_of(const struct metric *metric)
{
    return grid_row(&metric->seats, 0);
}

bool metric_reserve(struct metric *metric, uint32_t features)
{
    uint32_t dimensions = features < MOST_DIMENSIONS ? features : MOST_DIMENSIONS;
    return grid_reserve(&metric->seats, 1, (features + 1) * sizeof(struct seat)) &&
           grid_reserve(&metric->planes, PLANES, (dimensions + 1) * sizeof(float));
}

const float *metric_roots(const struct metric *metric)
{
    return grid_floats(&metric->planes, ROOTS);
}

void metric_locate(const struct metric *metric, const struct row *row, struct workspace *work)
{
    const struct seat *seats = seats_of(metric);
    memset(work->point, 0, metric->dimensions * sizeof(float));
    for (uint32_t i = 0; i < row->count; i++) {
        uint32_t dimension = seats[row_slot(row, i)].dimension;
        if (dimension > 0)
            work->point[dimension - 1] = work->squashed[i];
    }
}

/* Steps along work->metric_gradient, of which the first `known` are set. */
static void step(struct metric *metric, uint32_t known, struct workspace *work)
{
    uint32_t padded = round_up(metric->dimensions, ROW_PADDING);
    memset(work->metric_gradient + known, 0, (padded - known) * sizeof(float));
    work->simd->step_metric(metric->dimensions, work->metric_gradient,
                            grid_floats(&metric->planes, LOGS),
                            grid_floats(&metric->planes, ENERGIES), 3 / metric->breadth,
                            grid_floats(&metric->planes, ROOTS));
}

uint32_t metric_room(const struct metric *metric, const struct row *row)
{
    uint32_t room = metric->dimensions;
    for (uint32_t i = 0; i < row->count && room < MOST_DIMENSIONS; i++)
        room += seats_of(metric)[row_slot(row, i)].sightings == SIGHTINGS_TO_SEAT - 1;
    return room;
}

void metric_seat(struct metric *metric, const struct row *row, struct workspace *work)
{
    uint32_t before = metric->dimensions;
    for (uint32_t i = 0; i < row->count && metric->dimensions < MOST_DIMENSIONS; i++) {
        struct seat *seat = &seats_of(metric)[row_slot(row, i)];
        if (seat->dimension > 0 || work->z[i] == 0)
            continue;
        seat->varies |= work->z[i] != 1;
        if (++seat->sightings < SIGHTINGS_TO_SEAT)
            continue;
        work->point[metric->dimensions] = work->squashed[i];
        grid_floats(&metric->planes, LOGS)[metric->dimensions] = seat->varies ? 0 : 0.95f;
        metric->breadth += seat->varies ? 1 : 0.3f;
        seat->dimension = (uint16_t)++metric->dimensions;
    }
    if (metric->dimensions > before)
        step(metric, 0, work);
}

void metric_learn(struct metric *metric, struct dictionary *dictionary, float *pulls,
                  struct workspace *work)
{
    struct panel centres =
        dictionary_panel(dictionary, &dictionary->coordinates, metric->dimensions);
    work->simd->move_centres(&centres, work->point, pulls, work->kernel_slopes,
                             grid_floats(&dictionary->traits, CENTRE_ENERGY),
                             work->metric_gradient);
    step(metric, metric->dimensions, work);
}

void metric_rescale(struct metric *metric, struct dictionary *dictionary, uint32_t slot,
                    struct rescale change, struct workspace *work)
{
    uint32_t dimension = seats_of(metric)[slot].dimension;
    if (dimension-- == 0 || TUNE(remap, 1) == 0)
        return;
    float *coordinates = grid_floats(&dictionary->coordinates, dimension);
    for (uint32_t j = 0; j < dictionary->count; j++) {
        double z = change.gain * sinh(coordinates[j] * SQUASH_KNEE) / SQUASH_KNEE + change.shift;
        coordinates[j] =
            (float)asinh(clamp(z, -SCALER_REACH, SCALER_REACH) * SQUASH_KNEE) / SQUASH_KNEE;
    }
    if (change.gain > 0)
        grid_floats(&metric->planes, LOGS)[dimension] -=
            (float)(TUNE(mcomp, 0) * 2 * log(clamp(change.gain, 0.8, 1.25)));
    step(metric, 0, work);
}

void metric_archive(struct metric *metric, uint32_t features, struct archive *archive)
{
    if (!archive_count(archive, &metric->dimensions,
                       features < MOST_DIMENSIONS ? features : MOST_DIMENSIONS))
        return;
    ARCHIVE(archive, metric->breadth);
    grid_archive(&metric->planes, PLANES, metric->dimensions * sizeof(float), archive);
    grid_archive(&metric->seats, 1, features * sizeof(struct seat), archive);
    for (uint32_t slot = 0; slot < features && archive_loading(archive); slot++)
        archive_expect(archive, seats_of(metric)[slot].dimension <= metric->dimensions);
}

void metric_free(struct metric *metric)
{
    grid_free(&metric->seats);
    grid_free(&metric->planes);
}
