/* All that calls work on: the models, and the state folder behind them. */
#pragma once

#include "daemon/api/audience.h"
#include "daemon/api/tally.h"
#include "daemon/api/traces.h"
#include "daemon/models/loader.h"

struct service {
    const struct policy *policy; /* set before service_start; the rest starts as zero */
    struct registry registry;
    struct committer committer;
    struct workspace *work;
    struct loader loader;
    struct database *database; /* the clerk's, once the loop runs */
    struct service_tally tally;
    struct settler *settler; /* from the start until the stop */
    struct traces traces;
    struct audience audience;
    struct famine { /* of a model whose records found no memory; see feed/delivery.c */
        uint64_t name;
        int64_t since, latest;
    } famines[64];
    int lock;
};

/* Claims the folder and reads which models it has. Even after a failure, run the loop to its end
 * and then call service_free. */
bool service_start(struct service *service, uv_loop_t *loop, const char *folder,
                   const struct simd *simd, struct error *error);

/* Checkpoints every model, then lets the loop end. No call may be under way. */
void service_stop(struct service *service);

/* For a model that is in no call's midst. False if memory ran out, and then nothing has changed. */
bool service_rewire(struct service *service, struct entry *entry, const struct wiring *wiring);

/* Follows a change that no replay could repeat. */
void service_save_afresh(struct service *service, struct entry *entry);

/* Whether changes are being saved; after a stop, whether all were. */
bool service_check(const struct service *service, struct error *error);

/* Whether that many more bytes fit under the limit on memory. */
bool service_check_memory(const struct service *service, size_t more, struct error *error);

void service_free(struct service *service);
