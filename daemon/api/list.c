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

static bool add_summary(void *context, const struct summary *summary)
{
    struct call *call = context;
    struct buffer *out = &call->fetched.bytes;
    if (call->fetched.count++ == arguments_count(&call->arguments, ARGUMENT_LIMIT, USUAL_PAGE))
        return true;
    pack_map(out, summary->task[0] ? 3 + STANDING_FIELDS : 2);
    pack_string(out, "name");
    pack_string(out, summary->name);
    if (!summary->task[0]) {
        pack_string(out, "damaged");
        pack_bool(out, true);
        return !out->failed;
    }
    pack_string(out, "task");
    pack_string(out, summary->task);
    pack_string(out, "rule");
    pack_string(out, summary->rule);
    standing_pack(&summary->standing, out);
    return !out->failed;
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
        return check(call) ? call_fetch(call, fetch_page) : CALL_FAILED;
    struct selection selection = selection_of(call);
    struct buffer *out = &call->result;
    bool more = call->fetched.count > selection.limit;
    pack_map(out, 2 + (size_t)(selection.after.size == 0));
    pack_string(out, "models");
    batch_pack_list(&call->fetched.bytes, (uint32_t)call->fetched.count - more, false, out);
    pack_string(out, "more");
    pack_bool(out, more);
    if (selection.after.size == 0) {
        pack_string(out, "total");
        pack_count(out, call->fetched.total);
    }
    return CALL_DONE;
}
