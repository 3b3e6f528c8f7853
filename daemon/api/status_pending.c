#include "daemon/api/status.h"
#include "daemon/learn/turns.h"
#include "proto/pack.h"

static const char *const fate_names[FATES] = {
    [FATE_LABELLED] = "labelled", [FATE_DEFAULTED] = "defaulted", [FATE_EXPIRED] = "expired",
    [FATE_EVICTED] = "evicted",   [FATE_REPLACED] = "replaced",   [FATE_REFUSED] = "refused",
};

/* Rows that expire with nothing to teach are left for the next call to drop. */
static uint32_t count_overdue(const struct model *model, int64_t time)
{
    uint32_t count = 0;
    const struct pending_row *row = turns_are_strict(model) ? NULL : pending_first(model->pending);
    for (; row && time >= turns_expiry(model, row); row = row->next)
        count += !pending_is_held(row);
    return count;
}

size_t status_pack_pending(const struct model *model, int64_t time, struct buffer *out)
{
    static const struct pending none = {.state.share = 1};
    const struct pending *pending = model->pending ? model->pending : &none;
    uint32_t overdue = count_overdue(model, time);
    pack_string(out, "pending");
    pack_map(out, 3 + FATES);
    pack_string(out, "waiting");
    pack_count(out, HASH_COUNT(pending->waiting) - overdue);
    pack_string(out, "held");
    pack_count(out, pending_held(pending));
    for (enum fate fate = 0; fate < FATES; fate++) {
        pack_string(out, fate_names[fate]);
        pack_count(out, pending->state.fates[fate] + (fate == FATE_EXPIRED ? overdue : 0));
    }
    pack_string(out, "share");
    pack_number(out, pending->sampled.order.count > 0 ? pending->state.share : 1);
    return 1;
}
