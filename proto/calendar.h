/* Dates and times of day, as ISO 8601 writes them. */
#pragma once

#include "proto/text.h"

#include <stdint.h>

/* A MessagePack extension of this type holds such a text, and says that it is no category. */
enum { EXTENSION_DATE = 1 };

enum { SECONDS_A_DAY = 24 * 60 * 60 };

/* As the clock on the wall showed it. */
struct moment {
    bool has_date, has_time, has_zone;
    int64_t day;          /* since 1970 */
    int32_t second;       /* of that day */
    int32_t nanosecond;   /* of that second */
    int32_t zone_seconds; /* ahead of UTC */
};

/* Reads 2027-01-31, 17:05, 17:05:59.25, or a date and a time joined by T or a space. A time may end
 * in a zone: Z, +01, +0100 or +01:00. */
bool calendar_read(struct text text, struct moment *moment);

/* In UTC. */
struct moment calendar_moment(int64_t seconds_since_1970);
