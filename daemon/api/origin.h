/* New models that are copies: of their template, or of the model named by `start_from`. */
#pragma once

#include "daemon/api/call.h"

/* These leave the copy that the call needs, if any, in call->fetched.model. They visit one model at
 * a time, and may have to be run again, as clearance_seek is. The first is for a call whose own
 * model does not exist. */
enum progress origin_fetch(struct call *call);
enum progress origin_fetch_challenger(struct call *call);

/* Reads the call's options; if it gives none, they are those of `copy`. If its model exists, the
 * task goes without saying. */
bool origin_read_options(struct call *call, const struct model *copy, struct options *options);

/* Leaves a new model in call->fetched.model: the copy, or else one made from the options. */
bool origin_make_model(struct call *call);
