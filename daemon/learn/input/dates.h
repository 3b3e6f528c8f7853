/* What a model learns from in place of a date: the time of day, the weekday and the season. */
#pragma once

#include "proto/calendar.h"

#include <msgpack.h>

enum { DATE_PARTS = 6 };

/* Every date has one of these two parts. */
#define DATE_OF_DAY "time of day (sin)"
#define DATE_OF_YEAR "season (sin)"

struct date_part {
    const char *name;
    double value;
};

/* For an extension value: a MessagePack timestamp, or an EXTENSION_DATE. */
bool date_read(const msgpack_object *value, struct moment *moment);

/* Returns how many parts it has. */
size_t date_split(const struct moment *moment, struct date_part parts[DATE_PARTS]);
