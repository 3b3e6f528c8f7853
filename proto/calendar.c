#include "proto/calendar.h"

#include <time.h>

static bool starts_with_digit(struct text text)
{
    return text.size > 0 && text.bytes[0] >= '0' && text.bytes[0] <= '9';
}

static bool take_number(struct text *text, int digits, int most, int *number)
{
    for (*number = 0; digits > 0 && starts_with_digit(*text); digits--, text->size--)
        *number = 10 * *number + *text->bytes++ - '0';
    return digits == 0 && *number <= most;
}

static bool take_date(struct text *text, struct moment *moment)
{
    int year, month, day;
    if (!(take_number(text, 4, 9999, &year) && text_take(text, "-") &&
          take_number(text, 2, 12, &month) && text_take(text, "-") &&
          take_number(text, 2, 31, &day)))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    moment->day = timegm(&date) / SECONDS_A_DAY;
    moment->has_date = true;
    return date.tm_mon == month - 1; /* timegm has moved a day that does not exist */
}

static bool take_fraction(struct text *text, struct moment *moment)
{
    int digit, unit = 1000000000;
    if (!text_take(text, ".") && !text_take(text, ","))
        return true;
    while (take_number(text, 1, 9, &digit))
        moment->nanosecond += digit * (unit /= 10);
    return unit < 1000000000;
}

static bool take_zone(struct text *text, struct moment *moment)
{
    int hours, minutes = 0, sign = text_take(text, "+") ? 1 : -text_take(text, "-");
    moment->has_zone = sign || text_take(text, "Z") || text_take(text, "z");
    if (!sign)
        return true;
    if (!take_number(text, 2, 23, &hours) ||
        ((text_take(text, ":") || text->size > 0) && !take_number(text, 2, 59, &minutes)))
        return false;
    moment->zone_seconds = sign * 60 * (60 * hours + minutes);
    return true;
}

static bool take_time(struct text *text, struct moment *moment)
{
    int hour, minute, second = 0;
    if (!(take_number(text, 2, 24, &hour) && text_take(text, ":") &&
          take_number(text, 2, 59, &minute)) ||
        (text_take(text, ":") &&
         !(take_number(text, 2, 60, &second) && take_fraction(text, moment))))
        return false;
    moment->second = 60 * (60 * hour + minute) + second;
    moment->has_time = true;
    return moment->second <= SECONDS_A_DAY && take_zone(text, moment);
}

bool calendar_read(struct text text, struct moment *moment)
{
    *moment = (struct moment){0};
    if (text.size < 5 || !starts_with_digit(text))
        return false;
    if (text.bytes[2] == ':')
        return take_time(&text, moment) && text.size == 0;
    if (!take_date(&text, moment))
        return false;
    bool timed = text_take(&text, "T") || text_take(&text, "t") || text_take(&text, " ");
    return (!timed || take_time(&text, moment)) && text.size == 0;
}

struct moment calendar_moment(int64_t seconds_since_1970)
{
    int64_t day = seconds_since_1970 / SECONDS_A_DAY, second = seconds_since_1970 % SECONDS_A_DAY;
    return (struct moment){.has_date = true,
                           .has_time = true,
                           .has_zone = true,
                           .day = day - (second < 0),
                           .second = (int32_t)(second < 0 ? second + SECONDS_A_DAY : second)};
}
