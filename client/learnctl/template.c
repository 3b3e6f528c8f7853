#include "client/learnctl/template.h"

#include "proto/limits.h"

#include <stdio.h>

/* `predict` answers as the new model would, and the form of its answer tells the task. */
bool template_foresee(struct session *session, struct prospect *prospect)
{
    struct buffer *out = session_begin(session, "predict", 1);
    pack_string(out, "x");
    pack_map(out, 0);
    const msgpack_object *result = session_call(session);
    prospect->task = value_find(result, "probabilities") ? "classify" : "regress";
    prospect->quantiles = reply_array(result, "quantiles").size;
    return result;
}

/* The longest wins. */
const msgpack_object *template_options(struct session *session)
{
    const char *model = session->given->model;
    for (int size = (int)strnlen(model, LIMIT_MODEL_NAME_BYTES - 1); size >= 0; size--) {
        char name[LIMIT_MODEL_NAME_BYTES + 1];
        snprintf(name, sizeof name, "%.*s*", size, model);
        if (!text_is_utf8(text_of(name)))
            continue;
        session_begin_about(session, "status", name, 0);
        const msgpack_object *status = session_call(session);
        if (status || !session_failed_with(session, ERROR_NO_SUCH_MODEL))
            return value_find(status, "options");
    }
    return NULL;
}
