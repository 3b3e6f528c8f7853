#include "daemon/learn/records/station.h"

struct station *station_of(struct model *model)
{
    if (!model->station)
        model->station = heap_zeroed(sizeof *model->station);
    return model->station;
}

struct alarm station_alarm(const struct model *model)
{
    bool watched = model->station && !isnan(model->wiring->alarm);
    return watched ? model->station->monitor.state.alarm : (struct alarm){0};
}

static bool differ(struct text a, struct text b)
{
    return a.size != b.size || (a.size > 0 && !text_equal(a, b));
}

static bool lists_all(struct text list, struct text others)
{
    for (struct text each; wiring_next(&others, &each);)
        if (!wiring_lists(list, each))
            return false;
    return true;
}

void station_rewire(struct model *model, const struct wiring *wiring)
{
    const struct wiring *old = model->wiring;
    bool new_job = differ(old->target, wiring->target) ||
                   !lists_all(old->features, wiring->features) ||
                   !lists_all(wiring->features, old->features);
    if (model->station && (new_job || isnan(wiring->window)))
        readings_free(&model->station->readings);
    if (model->station && (new_job || isnan(wiring->alarm)))
        monitor_free(&model->station->monitor);
}

/* One that was made for a record that was then refused must leave no trace. */
static bool holds_anything(const struct station *station)
{
    return station &&
           (station->state.paused || station->state.gated ||
            !repeats_are_empty(&station->repeats) || station->readings.device_names.count > 0 ||
            station->monitor.reference || station->monitor.state.count > 0);
}

void station_archive(struct model *model, struct archive *archive)
{
    uint32_t any = holds_anything(model->station);
    if (!archive_count(archive, &any, 1) || !any || !archive_allocated(archive, station_of(model)))
        return;
    struct station *station = model->station;
    ARCHIVE(archive, station->state);
    repeats_archive(&station->repeats, archive);
    if (!isnan(model->wiring->window))
        readings_archive(&station->readings, archive);
    if (!isnan(model->wiring->alarm))
        monitor_archive(&station->monitor, archive);
}

void station_free(struct station *station)
{
    if (!station)
        return;
    repeats_free(&station->repeats);
    readings_free(&station->readings);
    monitor_free(&station->monitor);
    heap_free(station);
}
