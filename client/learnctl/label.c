/* learnctl label: the outcome for a row that was predicted under an id. */
#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/pairs.h"
#include "client/learnctl/show.h"

static void print_labelled(const struct invocation *given, const msgpack_object *result)
{
    uint64_t seen = reply_count(result, "seen");
    if (reply_count(result, "learned") > 0)
        printf("Learnt it. Model %s has seen %s sample%s.\n", QUOTE(text_of(given->model)),
               COUNT(seen), PLURAL(seen));
}

bool command_label(struct session *session)
{
    struct words pairs = session->given->operands;
    struct buffer *out = session_begin(session, "label", pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        struct pair pair = pair_split(pairs.each[i]);
        msgpack_object value =
            text_is(pair.name, "id") ? cell_read_id(pair.value) : cell_read(text_trim(pair.value));
        pack_text(out, pair.name);
        pack_value(out, &value);
    }
    const msgpack_object *result = session_show(session, print_labelled);
    msgpack_object_array refused = reply_array(result, "refused");
    if (refused.size == 0)
        return result;
    struct text cause = reply_text(refused.ptr, "message");
    return FAIL(&session->error, ERROR_BAD_LABEL, "%.*s", (int)cause.size, cause.bytes);
}
