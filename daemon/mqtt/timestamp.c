#include "daemon/mqtt/timestamp.h"

#include "proto/calendar.h"

#include <math.h>

enum { NS_A_SECOND = 1000000000 };

static bool combine(int64_t count, int64_t unit, int64_t rest, int64_t *nanoseconds)
{
    return !__builtin_mul_overflow(count, unit, nanoseconds) &&
           !__builtin_add_overflow(*nanoseconds, rest, nanoseconds);
}

/* 1e11 is the year 5138 in seconds, and 1973 in milliseconds. */
static int64_t unit_of(int64_t count)
{
    int64_t unit = NS_A_SECOND;
    for (; unit > 1 && count / 100000000000 != 0; count /= 1000)
        unit /= 1000;
    return unit;
}

static bool read_real(double count, int64_t *nanoseconds)
{
    double whole, fraction = modf(count, &whole);
    if (fabs(whole) >= 0x1p63)
        return false;
    int64_t unit = unit_of((int64_t)whole);
    /* Of a count of seconds, a double holds no more than the microseconds. */
    int64_t grain = unit >= 1000 ? 1000 : 1, grains = unit / grain;
    return combine((int64_t)whole, unit, llround(fraction * (double)grains) * grain, nanoseconds);
}

static bool read_text(struct text text, int64_t *nanoseconds)
{
    struct moment moment;
    return calendar_read(text, &moment) && moment.has_date &&
           combine(moment.day * SECONDS_A_DAY + moment.second - moment.zone_seconds, NS_A_SECOND,
                   moment.nanosecond, nanoseconds);
}

bool timestamp_read(const json_t *value, int64_t *nanoseconds)
{
    if (json_is_integer(value))
        return combine(json_integer_value(value), unit_of(json_integer_value(value)), 0,
                       nanoseconds);
    if (json_is_real(value))
        return read_real(json_real_value(value), nanoseconds);
    return json_is_string(value) &&
           read_text((struct text){json_string_value(value), json_string_length(value)},
                     nanoseconds);
}
