/* A body of line protocol on its way into the models, a slice at a time. */
#pragma once

#include "daemon/lines/intake.h"

/* It starts as zero, but for `gzipped` and its reader's unit. */
struct writing {
    bool gzipped;
    struct intake intake;
    struct text unread;
    bool calling;
    bool needs_commit;
    bool interrupted;         /* through no fault of its lines */
    struct error first_fault; /* if the intake has bad lines */
};

/* On any thread. From then on, the body must stay as it is. */
bool writing_prepare(struct writing *writing, struct buffer *body, size_t most_memory,
                     struct error *error);

/* As call_run. It fails only when the whole body should be sent again. */
enum progress writing_run(struct writing *writing, struct call *call);

/* For one that is done: whether every line was good. */
bool writing_check(const struct writing *writing, struct error *error);
