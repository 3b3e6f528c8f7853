/* Numbers names in order of arrival: 0, 1, 2, ... */
#pragma once

#include "daemon/learn/archive.h"

#define NO_NAME UINT32_MAX

struct names {
    struct buffer bytes; /* every name, end to end */
    /* Where each one stops. Twice as many buckets follow, for open addressing; each holds zero, or
     * a name's number plus one. */
    uint32_t *ends;
    uint32_t count, capacity;
};

uint32_t names_find(const struct names *names, struct text name);

/* After this, adding that many names with that many bytes in all cannot fail. */
bool names_reserve(struct names *names, uint32_t more, size_t bytes);

/* Gives `name`, which is not yet there, the next number. False if memory ran out. */
bool names_add(struct names *names, struct text name);

void names_archive(struct names *names, uint32_t most, bool (*well_formed)(struct text name),
                   struct archive *archive);
void names_free(struct names *names);

static inline struct text names_get(const struct names *names, uint32_t number)
{
    uint32_t start = number ? names->ends[number - 1] : 0;
    return (struct text){names->bytes.bytes + start, names->ends[number] - start};
}
