#include "daemon/settings/quantity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LARGEST 0x1p53 /* up to here, a double holds every whole number */

struct unit {
    double worth;
    const char *names[5];
};

static const struct unit sizes[] = {
    {1, {"B", ""}},
    {0x1p10, {"K", "KB", "KiB"}},
    {0x1p20, {"M", "MB", "MiB"}},
    {0x1p30, {"G", "GB", "GiB"}},
    {0x1p40, {"T", "TB", "TiB"}},
    {0, {NULL}},
};

static const struct unit durations[] = {
    {1, {"ms"}},
    {1e3, {"s", "sec", "second", "seconds"}},
    {60e3, {"m", "min", "minute", "minutes"}},
    {3600e3, {"h", "hour", "hours"}},
    {86400e3, {"d", "day", "days"}},
    {0, {NULL}},
};

static double worth_of(const char *name, const struct unit *units)
{
    for (; units->worth > 0; units++)
        for (const char *const *known = units->names; *known; known++)
            if (strcasecmp(name, *known) == 0)
                return units->worth;
    return 0;
}

/* A decimal number and a unit, which come to 1 or more. Returns 0 for anything else. */
static uint64_t measure(const char *text, const struct unit *units)
{
    char *end;
    double number = strtod(text, &end);
    if (end != text + strspn(text, DIGITS ".")) /* strtod also takes signs, hex and inf */
        return 0;
    number *= worth_of(end + strspn(end, " \t"), units);
    return number >= 1 && number <= LARGEST ? (uint64_t)(number + 0.001) : 0;
}

bool quantity_count(const char *text, size_t *count)
{
    static const struct unit units[] = {{1, {""}}, {0, {NULL}}};
    *count = strchr(text, '.') ? 0 : measure(text, units);
    return *count > 0;
}

bool quantity_bytes(const char *text, size_t *bytes)
{
    bool bare = text[strspn(text, DIGITS ".")] == '\0';
    *bytes = measure(text, sizes);
    return *bytes >= (bare ? 1 << 20 : 1); /* whoever writes 512 does not mean bytes */
}

bool quantity_milliseconds(const char *text, int64_t *milliseconds)
{
    *milliseconds = (int64_t)measure(text, durations);
    return *milliseconds > 0 || (text[0] == '0' && (!text[1] || worth_of(text + 1, durations) > 0));
}

/* In the largest unit that keeps it whole. */
static struct quantity show(uint64_t amount, const struct unit *units)
{
    struct quantity shown = {"0"};
    for (; amount > 0 && units->worth > 0 && amount % (uint64_t)units->worth == 0; units++)
        snprintf(shown.string, sizeof shown.string, "%.0f%s", (double)amount / units->worth,
                 units->names[0]);
    return shown;
}

struct quantity quantity_show_bytes(size_t bytes)
{
    return show(bytes, sizes);
}

struct quantity quantity_show_milliseconds(int64_t milliseconds)
{
    return show((uint64_t)milliseconds, durations);
}
