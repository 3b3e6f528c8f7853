#include "daemon/learn/records/station.h"

#include "daemon/learn/model.h"

struct station *station_of(struct model *model)
{
    if (!model->station)
        model->station = heap_zeroed(sizeof *model->station);
    return model->station;
}

/* One that was made for a record that was then refused must leave no trace. */
static bool holds_anything(const struct station *station)
{
    return station && (station->state.paused || !repeats_are_empty(&station->repeats));
}

void station_archive(struct model *model, struct archive *archive)
{
    uint32_t any = holds_anything(model->station);
    if (!archive_count(archive, &any, 1) || !any || !archive_allocated(archive, station_of(model)))
        return;
    ARCHIVE(archive, model->station->state);
    repeats_archive(&model->station->repeats, archive);
}

void station_free(struct station *station)
{
    if (!station)
        return;
    repeats_free(&station->repeats);
    heap_free(station);
}
