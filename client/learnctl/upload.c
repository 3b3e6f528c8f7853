#include "client/learnctl/upload.h"

#include "client/learnctl/resume.h"

#include <inttypes.h>
#include <sys/param.h>

bool upload_begin(struct upload *upload, const char *name, uint64_t fingerprint)
{
    snprintf(upload->source, sizeof upload->source, "%s/%016" PRIx64, name, fingerprint);
    struct buffer *out = session_begin(upload->session, "status", 1);
    pack_string(out, "source");
    pack_string(out, upload->source);
    const msgpack_object *status = session_call(upload->session);
    upload->taken_before = MAX(reply_count(status, "next_seq"), 1) - 1;
    upload->seen_before = reply_count(status, "seen");
    return status;
}

/* The duplicates in a resent batch are this run's own work, unless they were there before it. */
static uint64_t count_recovered(const struct upload *upload, const struct flight *flight,
                                uint64_t duplicates)
{
    uint64_t earlier = upload->taken_before - MIN(upload->taken_before, flight->rows_before);
    return duplicates - MIN(duplicates, earlier);
}

static void add_up(struct upload *upload, const struct flight *flight,
                   const struct learnd_reply *reply)
{
    const msgpack_object *result = reply->result;
    msgpack_object_array refused = reply_array(result, "refused");
    uint64_t seen = reply_count(result, "seen"), duplicates = reply_count(result, "duplicates");
    uint64_t recovered = reply->resent ? count_recovered(upload, flight, duplicates) : 0;
    upload->recovered += recovered;
    upload->learned += reply_count(result, "learned") + recovered;
    upload->duplicates += duplicates - recovered;
    upload->seen = MAX(seen, upload->seen);
    for (uint32_t i = 0; i < refused.size; i++) {
        const msgpack_object *refusal = &refused.ptr[i];
        uint64_t row = reply_count(refusal, "row");
        if (row < flight->count)
            refusals_add(upload->refusals, flight->places[row], reply_text(refusal, "code"),
                         reply_text(refusal, "message"));
    }
}

/* The batches behind a failed one only complain of the gap that it left. */
static void note_failure(struct upload *upload, const struct learnd_error *failure)
{
    struct session *session = upload->session;
    if (upload->failed)
        return;
    upload->failed = true;
    session->failure = *failure;
    if (session_failed_with(session, ERROR_BAD_REQUEST))
        resume_disarm();
    if (session_failed_with(session, ERROR_SEQ_GAP))
        error_set(&session->error, ERROR_SEQ_GAP,
                  "model %s lacks rows that it had taken: it was dropped and made again midway, or "
                  "learnd came back from an older backup",
                  QUOTE(text_of(session->given->model)));
    else
        error_set(&session->error, ERROR_BAD_REQUEST, "%s", failure->message);
}

static bool land(struct upload *upload, const struct learnd_reply *reply)
{
    struct error *error = &upload->session->error;
    for (struct flight *flight = upload->flights; flight < upload->flights + UPLOAD_WINDOW;
         flight++) {
        if (flight->count == 0 || flight->id != reply->id)
            continue;
        add_up(upload, flight, reply);
        if (!reply->result) {
            upload->in_doubt += reply->resent ? flight->count : 0;
            note_failure(upload, &reply->error);
        }
        flight->count = 0;
        upload->in_flight--;
        return reply->result;
    }
    return FAIL(error, ERROR_BAD_MESSAGE, "learnd answered a request that was not made");
}

bool upload_send(struct upload *upload, const struct batch *batch)
{
    struct learnd_reply reply;
    if (upload->in_flight == UPLOAD_WINDOW &&
        !(session_receive(upload->session, &reply) && land(upload, &reply)))
        return false;
    struct flight *flight = upload->flights;
    while (flight->count > 0)
        flight++;
    struct buffer *out =
        session_begin_numbered(upload->session, upload->source, upload->numbered + 1, 2);
    batch_pack_rows(batch, 0, batch->count, out);
    batch_pack_labels(batch, out);
    if (!session_send(upload->session, &flight->id))
        return false;
    flight->rows_before = upload->numbered;
    upload->numbered += batch->count;
    flight->count = batch->count;
    memcpy(flight->places, batch->places, batch->count * sizeof *batch->places);
    upload->in_flight++;
    return true;
}

bool upload_settle(struct upload *upload)
{
    bool good = true;
    for (size_t left = upload->in_flight; left > 0; left--) {
        struct learnd_reply reply;
        if (!session_receive(upload->session, &reply))
            return false;
        good &= land(upload, &reply);
    }
    return good;
}

void upload_reconcile(struct upload *upload)
{
    uint64_t growth = upload->seen - MIN(upload->seen, upload->seen_before);
    uint64_t refused = MIN(upload->learned - MIN(upload->learned, growth), upload->recovered);
    upload->learned -= refused;
    upload->refusals->count += refused;
}

uint64_t upload_unanswered(const struct upload *upload)
{
    uint64_t rows = upload->in_doubt;
    for (size_t i = 0; i < UPLOAD_WINDOW; i++)
        rows += upload->flights[i].count;
    return rows;
}
