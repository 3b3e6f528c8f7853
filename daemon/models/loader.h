/* Moves models in and out of memory.
 *
 * A model is read by the clerk, and rebuilt on a thread of the loader's own, so that a long replay
 * holds up neither the loop nor commits. Those least lately used leave once they are on disk. */
#pragma once

#include "daemon/models/committer.h"
#include "daemon/models/recovery.h"

struct loader {
    struct committer *committer;
    struct recovery recovery; /* the rebuilder's */
    struct clerk rebuilder;
    struct load *waiting;
    size_t under_way;
    uint64_t loads, evictions;
};

/* Puts an entry in the registry for a name on its roster. Its queue moves once it is loaded, or has
 * a `failure`. NULL if memory ran out. */
struct entry *loader_recall(struct loader *loader, struct text name);

/* Evicts until models take no more than their share of memory, with `more` bytes to come. False
 * if there should be a commit before they grow any further. */
bool loader_make_room(struct loader *loader, size_t more);
