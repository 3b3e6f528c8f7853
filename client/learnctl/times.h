/* Moments and spans of time as people write them. All are in milliseconds, moments since 1970. */
#pragma once

#include "client/learnctl/show.h"

/* 45s, 90m, 1.5h, 2d, or a sum such as 1h30m. */
bool times_read_span(const char *word, int64_t *span);

/* In the local zone: 2027-01-02 12:30:05 */
struct figure times_date(int64_t moment);
#define DATE(moment) (times_date(moment).string)

/* In its two largest units, rounded down: 1h30m */
struct figure times_age(int64_t moment);
#define AGE(moment) (times_age(moment).string)
