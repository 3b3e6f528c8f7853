/* New models that are copies: of their template, or of the model named by `start_from`. */
#pragma once

#include "daemon/api/call.h"

/* These leave the copy that the call needs, if any, in call->fetched.model. They visit one model at
 * a time, and may have to be run again, as clearance_seek is. The first is for a call whose own
 * model does not exist. */
enum progress origin_fetch(struct call *call);
enum progress origin_fetch_challenger(struct call *call);

/* Reads the call's options; if it gives none beyond wiring, the rest are those of `copy`. If its
 * model exists, the task goes without saying. */
bool origin_read_recipe(struct call *call, const struct model *copy, struct recipe *recipe);

/* Which of a call's options count. */
enum picking {
    PICK_ALL,
    PICK_WIRING,       /* nil takes one away */
    PICK_GIVEN_WIRING, /* nil is as good as absent */
};

/* The model's recipe, rewired as the call says. */
bool origin_read_changes(struct call *call, const struct model *model, enum picking picking,
                         struct recipe *recipe);

/* Leaves a new model in call->fetched.model: the copy, or else one made from the options. */
bool origin_make_model(struct call *call);
