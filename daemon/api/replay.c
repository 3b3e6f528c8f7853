#include "daemon/api/replay.h"

#include "daemon/api/methods.h"
#include "daemon/api/settling.h"
#include "proto/frame.h"
#include "proto/value.h"

static bool replay_one(struct call *call, struct entry *entry, struct text *journal,
                       msgpack_zone *zone)
{
    msgpack_object method, time, params;
    if (!frame_decode(journal, zone, &method, &call->error) ||
        !frame_decode(journal, zone, &time, &call->error))
        return false;
    if (method.type != MSGPACK_OBJECT_STR || time.type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return FAIL(&call->error, ERROR_DAMAGED_MODEL, "the journal is malformed");
    struct text packed = *journal;
    if (!frame_decode(journal, zone, &params, &call->error))
        return false;
    packed.size -= journal->size;
    if (text_equal(value_text(&method), text_of(SETTLING_ENTRY)) &&
        params.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return settling_replay(entry->model, time.via.i64, params.via.u64, call->work,
                               &call->error);
    if (!call_begin(call, value_text(&method), &params, packed))
        return false;
    if (!(call->method->traits & METHOD_JOURNALLED))
        return FAIL(&call->error, ERROR_DAMAGED_MODEL, "the journal is malformed");
    call->entry = entry;
    call->time = time.via.i64;
    enum progress progress;
    while ((progress = call->method->handler(call)) == CALL_SLICED)
        call->started = true;
    return progress == CALL_DONE;
}

bool replay_journal(struct model *model, struct workspace *work, struct text journal,
                    struct error *error)
{
    struct entry entry = {.model = model};
    struct call call = {.work = work, .replaying = true};
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        return FAIL_MEMORY(error);
    bool good = true;
    while (good && journal.size > 0)
        good = replay_one(&call, &entry, &journal, &zone);
    if (!good)
        *error = call.error;
    call_release(&call);
    msgpack_zone_destroy(&zone);
    return good;
}
