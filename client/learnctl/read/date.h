/* Dates and times of day as people write them, turned into ISO 8601. */
#pragma once

#include "proto/text.h"

/* What 10.11.12 is. The first two settle 10/11/2012 as well. */
enum date_style { DATE_DAY_FIRST, DATE_MONTH_FIRST, DATE_CLOCK };

struct iso {
    size_t size;
    char bytes[48];
};

/* What it writes, calendar_read takes. */
bool date_normalise(struct text text, enum date_style style, struct iso *iso);
