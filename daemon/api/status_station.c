#include "daemon/api/status.h"
#include "daemon/learn/records/station.h"
#include "proto/pack.h"

size_t status_pack_station(const struct model *model, struct buffer *out)
{
    pack_string(out, "paused");
    pack_bool(out, station_is_paused(model->station));
    return 1;
}
