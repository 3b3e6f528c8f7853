/* The methods about a model's challenger. */
#include "daemon/learn/challenge.h"

#include "daemon/api/methods.h"
#include "daemon/api/origin.h"
#include "daemon/api/replace.h"
#include "daemon/learn/checkpoint.h"
#include "daemon/log.h"
#include "proto/pack.h"

static bool check_same_wiring(struct call *call)
{
    struct recipe recipe;
    if (!origin_read_changes(call, call->entry->model, PICK_GIVEN_WIRING, &recipe))
        return false;
    const char *other = wiring_difference(&recipe.wiring, call->entry->model->wiring);
    return !other || FAIL(&call->error, ERROR_BAD_OPTION,
                          "a challenger shares its model's %s; change that with set", other);
}

enum progress method_challenge(struct call *call)
{
    struct model *champion = call->entry->model;
    if (!check_same_wiring(call) || !origin_make_model(call) ||
        !challenge_begin(champion, call->fetched.model, &call->error))
        return CALL_FAILED;
    model_rewire(call->fetched.model, &no_wiring);
    recipe_pack(&call->fetched.model->options, &no_wiring, &call->result);
    call->fetched.model = NULL;
    service_save_afresh(call->service, call->entry);
    return CALL_DONE;
}

static bool check_challenged(struct call *call)
{
    return call->entry->model->challenge ||
           FAIL(&call->error, ERROR_NO_CHALLENGER, "model %s has no challenger",
                QUOTE(call_model_name(call)));
}

enum progress method_dismiss(struct call *call)
{
    if (!check_challenged(call))
        return CALL_FAILED;
    challenge_end(call->entry->model);
    service_save_afresh(call->service, call->entry);
    pack_map(&call->result, 1);
    pack_string(&call->result, "dismissed");
    pack_bool(&call->result, true);
    return CALL_DONE;
}

/* It promotes a copy, so that the snapshot to undo it by has both. */
enum progress method_promote(struct call *call)
{
    if (!call->started)
        return check_challenged(call) ? call_fetch(call, replace_fetch_versions) : CALL_FAILED;
    call->fetched.model = checkpoint_copy(call->entry->model->challenge->challenger, &call->error);
    if (!call->fetched.model || !replace_model(call, false))
        return CALL_FAILED;
    log_line(LOG_INFO, "model %s: its challenger is promoted", QUOTE(call_model_name(call)));
    return CALL_DONE;
}
