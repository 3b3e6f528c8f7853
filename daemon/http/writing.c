#include "daemon/http/writing.h"

#include "daemon/http/gzip.h"
#include "daemon/net/server.h"

#include <inttypes.h>

bool writing_prepare(struct writing *writing, struct buffer *body, size_t most_memory,
                     struct error *error)
{
    if (writing->gzipped && !gzip_expand(body, most_memory, error))
        return false;
    buffer_append(body, "\n", 1); /* HTTP vouches that the last line is whole */
    writing->unread = buffer_text(body);
    return !body->failed || FAIL_MEMORY(error);
}

/* Returns whether it can go on. */
static bool note_failure(struct writing *writing, struct call *call)
{
    bool is_first = writing->intake.bad_lines == 0;
    writing->interrupted = !intake_skip(&writing->intake, call);
    if (is_first)
        writing->first_fault = call->error;
    return !writing->interrupted;
}

/* These two give CALL_SLICED when there is more to do. */
static enum progress begin_call(struct writing *writing, struct call *call, uint64_t *effort)
{
    enum intake_step step = intake_next(&writing->intake, &writing->unread, true, call);
    *effort += writing->intake.effort;
    writing->calling = step == INTAKE_BEGUN;
    if (step == INTAKE_FAILED && !note_failure(writing, call))
        return CALL_FAILED;
    return step == INTAKE_PARTIAL ? CALL_DONE : CALL_SLICED;
}

static enum progress run_call(struct writing *writing, struct call *call, uint64_t *effort)
{
    enum progress progress = call_run(call);
    *effort += call->effort;
    if (progress == CALL_SLICED || progress == CALL_WAITING)
        return progress;
    writing->calling = false;
    writing->needs_commit |= progress == CALL_DONE;
    return progress == CALL_DONE || note_failure(writing, call) ? CALL_SLICED : CALL_FAILED;
}

enum progress writing_run(struct writing *writing, struct call *call)
{
    enum progress progress = CALL_SLICED;
    for (uint64_t effort = 0; progress == CALL_SLICED && effort < TURN_NS;)
        progress = (writing->calling ? run_call : begin_call)(writing, call, &effort);
    return progress;
}

/* Older versions of Telegraf drop a batch, rather than send it for ever, only on these first words.
 */
bool writing_check(const struct writing *writing, struct error *error)
{
    uint64_t count = writing->intake.bad_lines;
    if (count == 0)
        return true;
    *error = writing->first_fault;
    error_prefix(error, "partial write: %" PRIu64 " %s skipped", count,
                 count == 1 ? "line was" : "lines were");
    return false;
}
