#include "client/learnctl/read/date.h"

#include "client/learnctl/read/cell.h"
#include "proto/calendar.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

enum { FIRST_SHORT_YEAR = 1970, FRACTION_DIGITS = 9, LONGEST_ZONE = 6 };

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

/* A number, or with no digits, a month that was named. */
struct part {
    int value;
    size_t digits;
};

static void write_text(struct iso *iso, struct text text)
{
    memcpy(iso->bytes + iso->size, text.bytes, text.size);
    iso->size += text.size;
}

static void write_pair(struct iso *iso, const char *before, int number)
{
    write_text(iso, text_of(before));
    iso->bytes[iso->size++] = (char)('0' + number / 10);
    iso->bytes[iso->size++] = (char)('0' + number % 10);
}

/* Returns the byte taken, or 0. */
static char take_any(struct text *text, const char *bytes)
{
    for (; *bytes; bytes++)
        if (text_take(text, (char[]){*bytes, 0}))
            break;
    return *bytes;
}

static bool take_word(struct text *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || !cell_is_word((struct text){text->bytes, size}, word))
        return false;
    *text = (struct text){text->bytes + size, text->size - size};
    return true;
}

/* A name may be cut down to three letters. Returns its place from 1, or 0. */
static int take_name(struct text *text, const char *const *names, int count)
{
    size_t size = 0;
    while (size < text->size && isalpha((unsigned char)text->bytes[size]))
        size++;
    for (int i = 0; i < count && size >= 3; i++) {
        if (strncasecmp(text->bytes, names[i], size) == 0) {
            *text = (struct text){text->bytes + size, text->size - size};
            return i + 1;
        }
    }
    return 0;
}

static bool take_number(struct text *text, size_t fewest, size_t most, struct part *part)
{
    struct text digits = cell_take_digits(text);
    *part = (struct part){0, digits.size};
    for (size_t i = 0; i < MIN(digits.size, most); i++)
        part->value = 10 * part->value + digits.bytes[i] - '0';
    return digits.size >= fewest && digits.size <= most;
}

/* Returns the mark that follows the part, or 0. */
static char take_part(struct text *text, struct part *part)
{
    *part = (struct part){take_name(text, months, COUNT_OF(months)), 0};
    if (part->value == 0 && !take_number(text, 1, 4, part))
        return 0;
    (void)(take_word(text, "st") || take_word(text, "nd") || take_word(text, "rd") ||
           take_word(text, "th"));
    char mark = take_any(text, "/-., ");
    text_take(text, " ");
    return mark;
}

static bool write_date(struct iso *iso, struct part year, struct part month, struct part day)
{
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 ||
        day.digits > 2)
        return false;
    if (year.digits == 2)
        year.value += 1900 + year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    write_pair(iso, "", year.value / 100);
    write_pair(iso, "", year.value % 100);
    write_pair(iso, "-", month.value);
    write_pair(iso, "-", day.value);
    return true;
}

/* Jan 2024 and 2024-01 stand for its first day. */
static bool write_month(struct iso *iso, struct part first, char mark, struct part second)
{
    const struct part day = {1, 1};
    if (first.digits == 0)
        return second.digits == 4 && write_date(iso, second, first, day);
    return first.digits == 4 && mark == '-' && second.digits == 2 &&
           write_date(iso, first, second, day);
}

static bool take_date(struct text *text, enum date_style style, struct iso *iso)
{
    struct part first, second, third;
    if (take_name(text, weekdays, COUNT_OF(weekdays))) {
        take_any(text, ",.");
        text_take(text, " ");
    }
    char mark = take_part(text, &first), next_mark = take_part(text, &second);
    if (mark && !next_mark && text->size == 0)
        return write_month(iso, first, mark, second);
    if (!mark || !next_mark || !take_number(text, 1, 4, &third))
        return false;
    bool named = first.digits == 0 || second.digits == 0;
    if (!named && (mark != next_mark || mark == ' ' || mark == ','))
        return false;
    if (first.digits == 4)
        return write_date(iso, first, second, third);
    bool is_version = mark != '/' && first.digits + second.digits < 4 && third.digits < 4;
    if (!named && (style == DATE_CLOCK || is_version))
        return false;
    return (named ? first.digits == 0 : style == DATE_MONTH_FIRST)
               ? write_date(iso, third, first, second)
               : write_date(iso, third, second, first);
}

/* Returns whether the text says AM or PM, of an hour that can have it. */
static bool take_half_of_day(struct text *text, int *hour)
{
    (void)(text_take(text, " ") || text_take(text, "\u202f"));
    if (*hour > 12)
        return false;
    bool late = take_word(text, "pm") || take_word(text, "p.m.");
    if (!late && !take_word(text, "am") && !take_word(text, "a.m."))
        return false;
    *hour = *hour % 12 + 12 * late;
    return true;
}

/* Such as CET. Only the clock on the wall counts, so its offset need not be known. */
static bool is_zone_name(struct text zone)
{
    for (size_t i = 0; i < zone.size; i++)
        if (!isupper((unsigned char)zone.bytes[i]))
            return false;
    return zone.size >= 3 && zone.size <= 4 && zone.bytes[zone.size - 1] == 'T';
}

/* calendar_read will judge an offset. */
static bool write_zone(struct iso *iso, struct text zone)
{
    zone = text_trim(zone);
    if ((take_word(&zone, "utc") || take_word(&zone, "gmt")) && zone.size == 0)
        zone = text_of("Z");
    if (is_zone_name(zone))
        return true;
    if (zone.size > LONGEST_ZONE || (zone.size > 0 && !strchr("Zz+-", zone.bytes[0])))
        return false;
    write_text(iso, zone);
    return true;
}

/* With no date before it, 18.30 is a number and 18.30.00 a time only in the clock's style. */
static bool read_time(struct text text, enum date_style style, struct iso *iso)
{
    struct part hour, minute = {0}, second = {0};
    struct text fraction = {"", 0};
    if (!take_number(&text, 1, 2, &hour))
        return false;
    char mark = take_any(&text, ":.");
    if (mark && (!take_number(&text, 2, 2, &minute) ||
                 (take_any(&text, (char[]){mark, 0}) && !take_number(&text, 2, 2, &second))))
        return false;
    if (second.digits > 0 && take_any(&text, iso->size > 0 || mark == ':' ? ".," : ","))
        fraction = cell_take_digits(&text);
    bool dotted = mark == '.' && (iso->size > 0 || (style == DATE_CLOCK && second.digits > 0));
    if (!take_half_of_day(&text, &hour.value) && mark != ':' && !dotted)
        return false;
    write_pair(iso, iso->size > 0 ? "T" : "", hour.value);
    write_pair(iso, ":", minute.value);
    write_pair(iso, ":", second.value);
    write_text(iso, text_of(fraction.size > 0 ? "." : ""));
    write_text(iso, (struct text){fraction.bytes, MIN(fraction.size, FRACTION_DIGITS)});
    return write_zone(iso, text);
}

static bool rewrite(struct text text, enum date_style style, struct iso *iso)
{
    struct text rest = text;
    if (!take_date(&rest, style, iso))
        return read_time(text, style, iso);
    return rest.size == 0 || (take_any(&rest, "Tt ,:_") && read_time(text_trim(rest), style, iso));
}

bool date_normalise(struct text text, enum date_style style, struct iso *iso)
{
    struct moment moment;
    iso->size = 0;
    return rewrite(text, style, iso) &&
           calendar_read((struct text){iso->bytes, iso->size}, &moment);
}
