#include "client/learnctl/times.h"

#include "proto/clock.h"

#include <stdlib.h>
#include <sys/param.h>

#define LONGEST_SPAN_S 3e9 /* about a century */

static const char unit_letters[] = "dhms";
static const int unit_seconds[] = {86400, 3600, 60, 1};

bool times_read_span(const char *word, int64_t *span)
{
    double seconds = 0;
    do {
        char *end;
        double count = strtod(word, &end);
        const char *unit = *end ? strchr(unit_letters, *end) : NULL;
        if (!unit || end == word || end != word + strspn(word, "0123456789."))
            return false;
        seconds += count * unit_seconds[unit - unit_letters];
        word = end + 1;
    } while (*word);
    if (seconds > LONGEST_SPAN_S)
        return false;
    *span = (int64_t)(seconds * 1000);
    return true;
}

struct figure times_date(int64_t moment)
{
    struct figure figure;
    struct tm local;
    if (!localtime_r(&(time_t){(time_t)(moment / 1000)}, &local) ||
        !strftime(figure.string, sizeof figure.string, "%F %T", &local))
        return (struct figure){"-"};
    return figure;
}

struct figure times_age(int64_t moment)
{
    struct figure figure;
    long long seconds = MAX(clock_date_ms() - moment, 0) / 1000;
    size_t unit = 0; /* the larger of the two */
    while (unit + 2 < COUNT_OF(unit_seconds) && seconds < unit_seconds[unit])
        unit++;
    snprintf(figure.string, sizeof figure.string, "%lld%c%02d%c", seconds / unit_seconds[unit],
             unit_letters[unit], (int)(seconds % unit_seconds[unit]) / unit_seconds[unit + 1],
             unit_letters[unit + 1]);
    return figure;
}
