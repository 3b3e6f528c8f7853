/* Makes the declared models exist, one after another, by the calls that a client would make.
 *
 * A model that differs from its declaration is replaced only if nothing would be lost. Whatever
 * cannot be done is logged, and the rest goes on. */
#pragma once

#include "daemon/api/call.h"
#include "daemon/settings/declaration.h"

struct provisioner {
    void (*on_done)(struct provisioner *provisioner);
    const struct declaration *current; /* NULL when there is no work */
    bool cancelled;

    enum step { STEP_BEGIN, STEP_CREATE, STEP_FETCH_SEED, STEP_REPLACE, STEP_REWIRE } step;
    struct buffer heir;   /* the export of the model to replace it with */
    struct buffer origin; /* and its origin, which an import would not give a template */
    struct call call;
    struct buffer packed;
    msgpack_zone *zone;
    msgpack_object params;
    uv_idle_t idle;
};

void provisioner_init(struct provisioner *provisioner, uv_loop_t *loop, struct service *service,
                      void (*on_done)(struct provisioner *provisioner));

/* The declarations must last until `on_done`, which comes from the loop. */
void provisioner_start(struct provisioner *provisioner, const struct declaration *all);

/* Has it end with the model that it is at. */
void provisioner_cancel(struct provisioner *provisioner);

/* It must be done. */
void provisioner_close(struct provisioner *provisioner);
