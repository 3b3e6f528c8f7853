#include "client/learnctl/listing.h"

#include "client/learnctl/template.h"

#include <stdio.h>
#include <sys/param.h>

/* The daemon ranks every model anew for each page of the worst, so those pages are long. */
enum { PAGE_BY_NAME = 1000, PAGE_OF_WORST = 10000 };

static void copy_name(const msgpack_object *model, char copy[LIMIT_MODEL_NAME_BYTES + 1])
{
    struct text name = reply_text(model, "name");
    snprintf(copy, LIMIT_MODEL_NAME_BYTES + 1, "%.*s", (int)name.size, name.bytes);
}

struct summary summary_read(const msgpack_object *model)
{
    struct summary summary = {
        .seen = reply_count(model, "seen"),
        .drifts = reply_count(model, "drifts"),
        .time = (int64_t)(reply_count(model, "time") & INT64_MAX),
        .recent = reply_number(model, "recent"),
        .baseline = reply_number(model, "baseline"),
        .classifies = text_is(reply_text(model, "task"), "classify"),
    };
    copy_name(model, summary.name);
    if (value_find(model, "damaged"))
        summary.verdict = VERDICT_DAMAGED;
    else if (template_is_name(summary.name))
        summary.verdict = VERDICT_TEMPLATE;
    else
        summary.verdict = verdict_of(summary.seen, summary.recent, summary.baseline);
    return summary;
}

static void pack_selection(const struct listing *listing, struct buffer *out)
{
    const struct invocation *given = listing->session->given;
    pack_string(out, "prefix");
    pack_string(out, given->operands.count > 0 ? given->operands.each[0] : "");
    pack_string(out, "contains");
    pack_string(out, given->contains ? given->contains : "");
    pack_string(out, "order");
    pack_string(out, listing->worst_first ? "worst" : "name");
}

static void pack_page(const struct listing *listing, struct buffer *out)
{
    uint64_t size = listing->worst_first ? PAGE_OF_WORST : PAGE_BY_NAME;
    pack_string(out, "limit");
    pack_count(out, listing->limit ? MIN(size, listing->limit - listing->listed) : size);
    pack_string(out, listing->worst_first ? "offset" : "after");
    if (listing->worst_first)
        pack_count(out, listing->listed);
    else
        pack_string(out, listing->last_name);
}

bool listing_turn(struct listing *listing)
{
    struct buffer *out = session_begin(listing->session, "list", 5);
    pack_selection(listing, out);
    pack_page(listing, out);
    const msgpack_object *result = session_call(listing->session);
    if (!result)
        return false;
    msgpack_object more = reply_value(result, "more");
    msgpack_object_array page = listing->page = reply_array(result, "models");
    if (listing->listed == 0)
        listing->total = reply_count(result, "total");
    listing->listed += page.size;
    listing->more = page.size > 0 && more.type == MSGPACK_OBJECT_BOOLEAN && more.via.boolean;
    if (page.size > 0)
        copy_name(&page.ptr[page.size - 1], listing->last_name);
    return true;
}

const char *listing_excuse(const struct invocation *given)
{
    return given->operands.count > 0 || given->contains
               ? "No model has such a name."
               : "There are no models yet; `learnctl learn` makes one.";
}
