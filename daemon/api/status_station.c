#include "daemon/api/alarm.h"
#include "daemon/api/status.h"
#include "daemon/learn/records/station.h"
#include "proto/pack.h"

static void pack_labels(const struct station *station, struct buffer *out)
{
    pack_string(out, "records");
    pack_map(out, 3);
    pack_string(out, "gated");
    pack_count(out, station->state.gated);
    pack_string(out, "unmatched");
    pack_count(out, station->state.unmatched);
    pack_string(out, "waiting");
    pack_count(out, readings_waiting(&station->readings));
}

static void pack_monitor(const struct monitor *monitor, struct buffer *out)
{
    pack_string(out, "alarm");
    pack_map(out, ALARM_FIELDS + 4);
    alarm_pack(monitor->state.alarm, out);
    pack_string(out, "armed");
    pack_bool(out, monitor->reference);
    pack_string(out, "studying");
    pack_bool(out, !monitor->state.has_studied);
    pack_string(out, "unfamiliar");
    pack_number(out, monitor->state.unfamiliar);
    pack_string(out, "recent_shift");
    pack_number_or_nil(out, monitor->state.has_studied ? monitor_shift(monitor) : NAN);
}

size_t status_pack_station(const struct model *model, struct buffer *out)
{
    static const struct station idle;
    const struct station *station = model->station ? model->station : &idle;
    const struct wiring *wiring = model->wiring;
    bool sifts = wiring->when.size > 0 || !isnan(wiring->window), watches = !isnan(wiring->alarm);
    pack_string(out, "paused");
    pack_bool(out, station_is_paused(station));
    if (sifts)
        pack_labels(station, out);
    if (watches)
        pack_monitor(&station->monitor, out);
    return 1 + (size_t)sifts + watches;
}
