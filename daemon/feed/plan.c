#include "daemon/feed/plan.h"

#include "daemon/learn/records/split.h"
#include "daemon/models/names.h"

struct planner {
    struct buffer *plan;
    const struct registry *registry;
    const struct flat_record *record;
    const struct record_route *unserved; /* a template for which the record names no device */
    struct error *error;
};

bool plan_next(struct text *plan, struct destination *destination)
{
    return wiring_next(plan, &destination->model) && wiring_next(plan, &destination->device);
}

static bool is_planned(struct text plan, struct text model)
{
    for (struct destination each; plan_next(&plan, &each);)
        if (text_equal(each.model, model))
            return true;
    return false;
}

/* The model's name is the two parts together. */
static bool add(struct planner *planner, struct text start, struct text end, struct text device)
{
    struct buffer *plan = planner->plan;
    size_t before = plan->size;
    buffer_append(plan, start.bytes, start.size);
    buffer_append(plan, end.bytes, end.size);
    buffer_append(plan, "", 1);
    buffer_append(plan, device.bytes, device.size);
    buffer_append(plan, "", 1);
    if (plan->failed)
        return FAIL_MEMORY(planner->error);
    struct text model = {plan->bytes + before, start.size + end.size};
    if (model.size > LIMIT_MODEL_NAME_BYTES || memchr(model.bytes, '\0', model.size))
        return name_check(model, "a model", LIMIT_MODEL_NAME_BYTES, planner->error);
    if (is_planned((struct text){plan->bytes, before}, model))
        buffer_truncate(plan, before);
    return true;
}

/* A star stands for the rest of a level. What the first one stands for is the device. */
static bool matches(const char *pattern, struct text stream, struct text *device)
{
    const char *at = stream.bytes, *end = at + stream.size;
    bool starred = false;
    *device = text_of("");
    for (; *pattern; pattern++) {
        const char *start = at;
        while (*pattern == '*' && at < end && *at != '/' && *at != '\0')
            at++;
        if (*pattern != '*' && (at == end || *at++ != *pattern))
            return false;
        if (*pattern == '*' && !starred)
            *device = (struct text){start, (size_t)(at - start)};
        starred |= *pattern == '*';
    }
    return at == end;
}

static bool add_listener(struct planner *planner, const struct record_route *route,
                         struct text starred)
{
    struct spelt room;
    struct text name = text_of(route->name), nothing = text_of("");
    struct text keyed = split_device(&planner->record->values, route->key, &room);
    struct text device = keyed.size > 0 ? keyed : starred;
    if (!name_is_template(name))
        return add(planner, name, nothing, keyed.size > 0 ? nothing : starred);
    if (device.size > 0)
        return add(planner, (struct text){name.bytes, name.size - 1}, device, nothing);
    planner->unserved = route;
    return true;
}

static bool add_listeners(struct planner *planner)
{
    struct text list, pattern, starred;
    for (const struct record_route *route = planner->registry->routes.by_name; route;
         route = route->hh.next)
        for (list = route->streams; wiring_next(&list, &pattern);)
            if (matches(pattern.bytes, planner->record->stream, &starred) &&
                !add_listener(planner, route, starred))
                return false;
    return true;
}

/* The route of the template that makes the models STREAM/DEVICE, if it has a key. */
static const struct record_route *route_below(const struct registry *registry, struct text stream)
{
    char folder[LIMIT_MODEL_NAME_BYTES + 1], room[LIMIT_MODEL_NAME_BYTES + 1];
    if (!registry->routes.by_name || stream.size >= LIMIT_MODEL_NAME_BYTES)
        return NULL;
    *(char *)mempcpy(folder, stream.bytes, stream.size) = '/';
    struct text template =
        registry_template_for(registry, (struct text){folder, stream.size + 1}, room);
    const struct record_route *route = routes_find(&registry->routes, template);
    return route && route->key.size > 0 ? route : NULL;
}

/* As the topic pump/7 does. */
static bool names_device(struct text stream, struct text device)
{
    size_t start = stream.size - device.size;
    return stream.size > device.size && stream.bytes[start - 1] == '/' &&
           text_equal((struct text){stream.bytes + start, device.size}, device);
}

static bool is_covered(const struct registry *registry, struct text name)
{
    char room[LIMIT_MODEL_NAME_BYTES + 1];
    return registry_template_for(registry, name, room).size > 0;
}

static bool add_by_name(struct planner *planner)
{
    const struct registry *registry = planner->registry;
    struct text stream = planner->record->stream, nothing = text_of("");
    const struct record_route *route = route_below(registry, stream);
    struct spelt room;
    struct text device =
        route ? split_device(&planner->record->values, route->key, &room) : nothing;
    bool goes_below = device.size > 0 && !names_device(stream, device);
    char folder[LIMIT_MODEL_NAME_BYTES + 1];
    if (goes_below) {
        *(char *)mempcpy(folder, stream.bytes, stream.size) = '/';
        if (!add(planner, (struct text){folder, stream.size + 1}, device, nothing))
            return false;
    }
    if (roster_has(&registry->roster, stream) || (!goes_below && is_covered(registry, stream)))
        return add(planner, stream, nothing, nothing);
    if (route && !goes_below)
        planner->unserved = route;
    return true;
}

static bool add_last_resort(struct planner *planner, const struct grant *grant)
{
    const struct record_route *route = planner->unserved;
    if (!route || !grant_covers(grant, text_of(route->name)))
        return add(planner, planner->record->stream, text_of(""), text_of(""));
    return FAIL(planner->error, ERROR_BAD_REQUEST,
                "the record has no %s, which template %s needs to name its model",
                QUOTE(route->key.size > 0 ? route->key : text_of("key")),
                QUOTE(text_of(route->name)));
}

bool plan_make(struct buffer *plan, const struct flat_record *record, struct call *call)
{
    struct planner planner = {plan, &call->service->registry, record, NULL, &call->error};
    buffer_truncate(plan, 0);
    bool good = add_listeners(&planner) && add_by_name(&planner) &&
                (plan->size > 0 || add_last_resort(&planner, call->grant));
    if (!good)
        buffer_truncate(plan, 0);
    return good;
}
