#include "daemon/lines/intake.h"

#include <inttypes.h>

enum { STEP_NS = 50, BYTE_NS = 2, ERROR_NS = 1000 };

static enum intake_step deliver(struct intake *intake, struct call *call)
{
    enum delivery_step step = delivery_next(&intake->delivery, call);
    intake->delivering = step != DELIVERY_OVER;
    if (step == DELIVERY_OVER)
        return INTAKE_PASSED;
    return step == DELIVERY_BEGUN ? INTAKE_BEGUN : INTAKE_FAILED;
}

enum intake_step intake_next(struct intake *intake, struct text *unread, bool final,
                             struct call *call)
{
    static const enum intake_step steps[] = {[LINE_BLANK] = INTAKE_PASSED,
                                             [LINE_BAD] = INTAKE_FAILED,
                                             [LINE_PARTIAL] = INTAKE_PARTIAL,
                                             [LINE_UNCLOSED] = INTAKE_UNCLOSED};
    intake->effort = STEP_NS;
    enum intake_step step = intake->delivering ? deliver(intake, call) : INTAKE_PASSED;
    if (step != INTAKE_PASSED)
        return step;
    struct flat_record record;
    size_t size = unread->size;
    enum line_reading reading = line_read(&intake->reader, unread, final, &record, &call->error);
    intake->effort += (size - unread->size) * BYTE_NS + (reading == LINE_BAD ? ERROR_NS : 0);
    if (reading != LINE_RECORD)
        return steps[reading];
    delivery_begin(&intake->delivery, &record);
    return deliver(intake, call);
}

/* A line that several models refuse is still one line. */
void intake_count_bad(struct intake *intake, struct call *call)
{
    bool is_news = intake->counted != intake->reader.number;
    intake->counted = intake->reader.number;
    intake->bad_lines += is_news;
    call->service->tally.bad_lines += is_news;
    error_prefix(&call->error, "line %" PRIu64, intake->reader.number);
}

bool intake_skip(struct intake *intake, struct call *call)
{
    bool repeats =
        intake->delivering ? delivery_should_repeat(call) : call->error.code == ERROR_OUT_OF_MEMORY;
    if (!repeats)
        intake_count_bad(intake, call);
    else if (intake->delivering)
        delivery_repeat(&intake->delivery);
    return !repeats;
}

void intake_release(struct intake *intake)
{
    line_reader_release(&intake->reader);
    delivery_free(&intake->delivery);
}
