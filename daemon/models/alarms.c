#include "daemon/models/alarms.h"

struct raised *alarms_find(const struct alarms *alarms, struct text model)
{
    struct raised *raised;
    HASH_FIND(hh, alarms->by_model, model.bytes, (unsigned)model.size, raised);
    return raised;
}

bool alarms_add(struct alarms *alarms, struct text model, struct alarm alarm)
{
    struct raised *raised = heap_zeroed(sizeof *raised + model.size + 1);
    if (!raised)
        return false;
    raised->alarm = alarm;
    memcpy(raised->model, model.bytes, model.size);
    HASH_ADD_KEYPTR(hh, alarms->by_model, raised->model, (unsigned)model.size, raised);
    if (raised->hh.tbl)
        return true;
    heap_free(raised);
    return false;
}

void alarms_remove(struct alarms *alarms, struct text model)
{
    struct raised *raised = alarms_find(alarms, model);
    if (raised)
        HASH_DEL(alarms->by_model, raised); /* NOLINT(clang-analyzer-*): it loses the links */
    heap_free(raised);
}

void alarms_free(struct alarms *alarms)
{
    TABLE_FREE(alarms->by_model, heap_free);
}
