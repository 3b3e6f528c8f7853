#include "daemon/learn/input/dates.h"

#include <math.h>

#define DAYS_A_YEAR 365.2425

bool date_read(const msgpack_object *value, struct moment *moment)
{
    const msgpack_object_ext *extension = &value->via.ext;
    msgpack_timestamp stamp;
    if (extension->type == EXTENSION_DATE)
        return calendar_read((struct text){extension->ptr, extension->size}, moment);
    if (!msgpack_object_to_timestamp(value, &stamp))
        return false;
    *moment = calendar_moment(stamp.tv_sec);
    return true;
}

/* A point on a circle, so that midnight lies beside the minute before it. */
static struct date_part *add_cycle(struct date_part *parts, const char *sine, const char *cosine,
                                   double turns)
{
    double angle = 2 * M_PI * (turns - floor(turns));
    *parts++ = (struct date_part){sine, sin(angle)};
    *parts++ = (struct date_part){cosine, cos(angle)};
    return parts;
}

size_t date_split(const struct moment *moment, struct date_part parts[DATE_PARTS])
{
    static const char *const weekdays[] = {"Saturday",  "Sunday",   "Monday", "Tuesday",
                                           "Wednesday", "Thursday", "Friday"};
    struct date_part *next = parts;
    if (moment->has_time)
        next = add_cycle(next, DATE_OF_DAY, "time of day (cos)",
                         (double)moment->second / SECONDS_A_DAY);
    if (moment->has_date) {
        int64_t weekday = (moment->day % 7 + 12) % 7; /* 1970 began on a Thursday */
        next = add_cycle(next, DATE_OF_YEAR, "season (cos)", (double)moment->day / DAYS_A_YEAR);
        *next++ = (struct date_part){"weekend", weekday < 2};
        *next++ = (struct date_part){weekdays[weekday], 1};
    }
    return (size_t)(next - parts);
}
