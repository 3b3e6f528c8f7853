/* `list` reads the catalogue, so it costs the same whether or not the models are in memory. */
#include "daemon/api/methods.h"
#include "daemon/api/standing.h"
#include "proto/pack.h"
#include "proto/value.h"

enum { USUAL_PAGE = 1000 };

static struct text text_given(const struct call *call, enum argument argument)
{
    const msgpack_object *value = call->arguments.values[argument];
    return value ? value_text(value) : text_of("");
}

static struct selection selection_of(const struct call *call)
{
    return (struct selection){
        .prefixes = {text_of(call->grant->prefix), text_given(call, ARGUMENT_PREFIX)},
        .part = text_given(call, ARGUMENT_CONTAINS),
        .after = text_given(call, ARGUMENT_AFTER),
        .worst_first = text_is(text_given(call, ARGUMENT_ORDER), "worst"),
        .offset = arguments_count(&call->arguments, ARGUMENT_OFFSET, 0),
        .limit = arguments_count(&call->arguments, ARGUMENT_LIMIT, USUAL_PAGE),
    };
}

static bool check(struct call *call)
{
    struct selection selection = selection_of(call);
    const msgpack_object *order = call->arguments.values[ARGUMENT_ORDER];
    if (order && !selection.worst_first && !text_is(value_text(order), "name"))
        return FAIL(&call->error, ERROR_BAD_REQUEST, "order is %s; it must be name or worst",
                    DESCRIBE(order));
    if (selection.worst_first && selection.after.size > 0)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "after is for the order of names; use offset");
    if (selection.offset > INT64_MAX)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "offset is past any list");
    return selection.limit <= LIMIT_LISTED ||
           FAIL(&call->error, ERROR_LIMIT_EXCEEDED, "a list may hold %d models", LIMIT_LISTED);
}

/* Each is its standing, then its name, task and rule as strings. */
static bool add_summary(void *context, const struct summary *summary)
{
    struct call *call = context;
    struct buffer *out = &call->fetched.bytes;
    const char *strings[] = {summary->name, summary->task, summary->rule};
    buffer_append(out, &summary->standing, sizeof summary->standing);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        buffer_append(out, strings[i], strlen(strings[i]) + 1);
    call->fetched.count++;
    return !out->failed;
}

static const char *take_summary(const char *next, struct summary *summary)
{
    const char **strings[] = {&summary->name, &summary->task, &summary->rule};
    memcpy(&summary->standing, next, sizeof summary->standing);
    next += sizeof summary->standing;
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        *strings[i] = next;
        next += strlen(next) + 1;
    }
    return next;
}

/* The catalogue is as old as the last commit. */
static void bring_up_to_date(struct summary *summary, const struct registry *registry)
{
    const struct entry *entry = registry_find(registry, text_of(summary->name));
    if (entry && entry->model && entry->ledger.seen > summary->standing.seen)
        summary->standing = ledger_standing(&entry->ledger, entry->model, entry->ledger.time);
}

static void pack_summary(const struct summary *summary, struct buffer *out)
{
    pack_map(out, summary->task[0] ? 3 + STANDING_FIELDS : 2);
    pack_string(out, "name");
    pack_string(out, summary->name);
    if (!summary->task[0]) {
        pack_string(out, "damaged");
        pack_bool(out, true);
        return;
    }
    pack_string(out, "task");
    pack_string(out, summary->task);
    pack_string(out, "rule");
    pack_string(out, summary->rule);
    standing_pack(&summary->standing, out);
}

static void pack_page(struct call *call, size_t count)
{
    pack_array(&call->result, count);
    for (const char *next = call->fetched.bytes.bytes; count > 0; count--) {
        struct summary summary;
        next = take_summary(next, &summary);
        bring_up_to_date(&summary, &call->service->registry);
        pack_summary(&summary, &call->result);
    }
}

/* Counting takes time in proportion to all that match, so only a first page says how many do. */
static bool fetch_page(struct call *call, struct database *database, struct error *error)
{
    struct selection selection = selection_of(call);
    selection.limit++; /* to tell whether there are more */
    call->fetched.count = 0;
    buffer_truncate(&call->fetched.bytes, 0);
    return catalogue_visit(database, &selection, add_summary, call, error) &&
           (selection.after.size > 0 ||
            catalogue_count(database, &selection, &call->fetched.total, error));
}

enum progress method_list(struct call *call)
{
    if (!call->started)
        return check(call) ? call_glance(call, fetch_page) : CALL_FAILED;
    struct selection selection = selection_of(call);
    struct buffer *out = &call->result;
    bool more = call->fetched.count > selection.limit;
    pack_map(out, 2 + (size_t)(selection.after.size == 0));
    pack_string(out, "models");
    pack_page(call, call->fetched.count - more);
    pack_string(out, "more");
    pack_bool(out, more);
    if (selection.after.size == 0) {
        pack_string(out, "total");
        pack_count(out, call->fetched.total);
    }
    return CALL_DONE;
}
