#include "daemon/api/methods.h"
#include "daemon/models/names.h"
#include "proto/pack.h"

#define USUAL_THRESHOLD 3.0

static bool add_event(const msgpack_object *word, unsigned *events, struct error *error)
{
    for (enum event event = 0; event < EVENTS && word->type == MSGPACK_OBJECT_STR; event++) {
        if (text_is(value_text(word), event_names[event])) {
            *events |= EVENT_BIT(event);
            return true;
        }
    }
    error_set(error, ERROR_BAD_REQUEST, "there is no event %s; there are:", DESCRIBE(word));
    for (enum event event = 0; event < EVENTS; event++)
        error_list(error, event_names[event]);
    return false;
}

static bool read_events(const msgpack_object *given, unsigned *events, struct error *error)
{
    *events = given ? 0 : EVENT_BIT(EVENTS) - 1;
    if (given && given->type != MSGPACK_OBJECT_ARRAY)
        return add_event(given, events, error);
    for (uint32_t i = 0; given && i < given->via.array.size; i++)
        if (!add_event(&given->via.array.ptr[i], events, error))
            return false;
    return true;
}

static bool read_threshold(const msgpack_object *given, double *threshold, struct error *error)
{
    *threshold = USUAL_THRESHOLD;
    return !given || (value_number(given, threshold) && *threshold > 0) ||
           FAIL(error, ERROR_BAD_REQUEST, "threshold is %s; it must be above 0", DESCRIBE(given));
}

static void reply(unsigned events, struct buffer *out)
{
    pack_map(out, 1);
    pack_string(out, "events");
    pack_array(out, (size_t)__builtin_popcount(events));
    for (enum event event = 0; event < EVENTS; event++)
        if (events & EVENT_BIT(event))
            pack_string(out, event_names[event]);
}

enum progress method_subscribe(struct call *call)
{
    struct follower *follower = call->follower;
    struct text name = call_model_name(call);
    unsigned events;
    double threshold;
    if (!follower)
        return CALL_FAIL(call, ERROR_BAD_REQUEST,
                         "events need a MessagePack-RPC connection; use learnctl watch");
    if (!name_check(name, "a model", LIMIT_MODEL_NAME_BYTES, &call->error) ||
        !read_events(call->arguments.values[ARGUMENT_EVENTS], &events, &call->error) ||
        !read_threshold(call->arguments.values[ARGUMENT_THRESHOLD], &threshold, &call->error))
        return CALL_FAILED;
    audience_leave(&call->service->audience, follower);
    *(char *)mempcpy(follower->model, name.bytes, name.size) = '\0';
    follower->events = events;
    follower->threshold = threshold;
    if (events)
        audience_join(&call->service->audience, follower);
    reply(events, &call->result);
    return CALL_DONE;
}
