#include "daemon/api/status.h"
#include "daemon/learn/late.h"
#include "proto/pack.h"

size_t status_pack_pending(const struct model *model, int64_t time, struct buffer *out)
{
    uint32_t overdue = pending_overdue(&model->pending, late_horizon(model, time));
    pack_string(out, "pending");
    pack_map(out, 3);
    pack_string(out, "waiting");
    pack_count(out, HASH_COUNT(model->pending.rows) - overdue);
    pack_string(out, "expired");
    pack_count(out, model->pending.expired + overdue);
    pack_string(out, "evicted");
    pack_count(out, model->pending.evicted);
    return 1;
}
