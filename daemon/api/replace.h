/* What `restore`, `import` and `promote` share: putting another model under a name, so that it can
 * be undone and no writer's numbers are rewound. */
#pragma once

#include "daemon/api/call.h"

/* Fetches the snapshots of the call's model, and where its records end. */
call_errand replace_fetch_versions;

/* After that errand, if the model exists: puts call->fetched.model in its place, and packs the
 * result. With `keep_pending`, the rows that await labels go on waiting if the options allow. */
bool replace_model(struct call *call, bool keep_pending);
