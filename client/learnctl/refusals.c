#include "client/learnctl/refusals.h"

#include "client/learnctl/show.h"

enum { MOST_KEPT = 1000, MOST_REPORTED = 10 };

struct refusals refusals_new(const struct source *source)
{
    return (struct refusals){.source = source, .earliest = needed(json_array())};
}

void refusals_free(struct refusals *refusals)
{
    json_decref(refusals->earliest);
}

static uint64_t count_in(const json_t *refusal, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(refusal, key));
}

void refusals_add(struct refusals *refusals, struct place place, struct text code,
                  struct text message)
{
    json_t *earliest = refusals->earliest;
    size_t at = json_array_size(earliest);
    refusals->count++;
    while (at > refusals->reported && count_in(json_array_get(earliest, at - 1), "row") > place.row)
        at--;
    if (at == MOST_KEPT)
        return;
    json_array_insert_new(earliest, at,
                          json_pack("{sI sI ss% ss%}", "row", (json_int_t)place.row, "line",
                                    (json_int_t)place.line, "code", code.bytes, code.size,
                                    "message", message.bytes, message.size));
    json_array_remove(earliest, MOST_KEPT);
}

bool refusals_are_due(const struct refusals *refusals)
{
    return refusals->reported < MOST_REPORTED &&
           refusals->reported < json_array_size(refusals->earliest);
}

void refusals_report(struct refusals *refusals)
{
    while (refusals_are_due(refusals)) {
        const json_t *refusal = json_array_get(refusals->earliest, refusals->reported++);
        struct error cause;
        error_set(&cause, ERROR_BAD_FEATURE, "%s",
                  json_string_value(json_object_get(refusal, "message")));
        source_locate(refusals->source, count_in(refusal, "line"), &cause);
        complain("%s", cause.message);
    }
}

void refusals_conclude(struct refusals *refusals)
{
    refusals_report(refusals);
    uint64_t more = refusals->count - refusals->reported;
    if (more > 0)
        complain("and %s more refused row%s", COUNT(more), PLURAL(more));
}
