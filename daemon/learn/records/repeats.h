/* The timed records that a model has had lately, so that one sent again is not learnt again.
 *
 * It keeps a 64-bit mark of each, in two generations. Time that passes without records does not age
 * them, since a sender repeats its last batch however long the daemon was away. */
#pragma once

#include "daemon/learn/input/names.h"

#include <msgpack.h>

struct repeats {
    struct names earlier, latest;
    struct {
        int64_t arrival; /* of the latest record, in milliseconds since 1970 */
        int64_t age;     /* of the latest generation */
    } clock;
};

/* It does not depend on the order of the values. */
uint64_t repeats_mark(struct text device, const msgpack_object_map *values, int64_t time);

bool repeats_have(const struct repeats *repeats, uint64_t mark);

static inline bool repeats_are_empty(const struct repeats *repeats)
{
    return repeats->earlier.count + repeats->latest.count == 0;
}

/* After this, adding one cannot fail. False if memory ran out. */
bool repeats_reserve(struct repeats *repeats);
void repeats_add(struct repeats *repeats, uint64_t mark, int64_t arrival);

void repeats_archive(struct repeats *repeats, struct archive *archive);
void repeats_free(struct repeats *repeats);
