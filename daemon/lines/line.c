#include "daemon/lines/line.h"

#include "daemon/lines/scalar.h"
#include "proto/value.h"

/* A newline lies at or beyond `at`, so no step needs to check a bound. */
struct scan {
    struct line_reader *reader;
    const char *start, *at, *newline;
    const char *end;   /* of all that the line may take */
    uint64_t newlines; /* that its strings hold */
    bool unclosed;
    bool spoilt; /* by a value, which leaves no doubt of where the line ends */
    struct error *error;
};

#define MISSHAPEN(scan, ...) FAIL((scan)->error, ERROR_BAD_MESSAGE, __VA_ARGS__)

enum { PLAIN, ENDS_NAME, EQUALS, BACKSLASH };

static const unsigned char kinds[256] = {
    [' '] = ENDS_NAME, [','] = ENDS_NAME, ['\n'] = ENDS_NAME, ['='] = EQUALS, ['\\'] = BACKSLASH};

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool ends_value(char byte)
{
    return byte == ',' || byte == '\n' || is_blank(byte);
}

static void skip_blanks(struct scan *scan)
{
    while (is_blank(*scan->at))
        scan->at++;
}

static bool skip(struct scan *scan, char byte)
{
    bool found = *scan->at == byte;
    scan->at += found;
    return found;
}

static struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static bool is_escape(const char *at, const char *escaped)
{
    return at[0] == '\\' && at[1] && strchr(escaped, at[1]);
}

/* Room is made for the whole line at once, so that no earlier text moves. */
static struct text unescape(const struct scan *scan, struct text text, const char *escaped)
{
    struct buffer *out = &scan->reader->unescaped;
    size_t start = out->size;
    if (out->failed || (start == 0 && !buffer_reserve(out, (size_t)(scan->end - scan->start))))
        return text;
    for (const char *at = text.bytes; at < text.bytes + text.size; at++) {
        at += is_escape(at, escaped);
        out->bytes[out->size++] = *at;
    }
    return (struct text){out->bytes + start, out->size - start};
}

/* A backslash before anything but a delimiter stands for itself. */
static struct text read_odd_name(struct scan *scan, const char *start, bool may_hold_equals)
{
    static const char delimiters[] = " ,=";
    while (kinds[(unsigned char)*scan->at] != ENDS_NAME && (may_hold_equals || *scan->at != '='))
        scan->at += 1 + is_escape(scan->at, delimiters);
    return unescape(scan, text_between(start, scan->at), delimiters);
}

static inline struct text read_name(struct scan *scan, bool may_hold_equals)
{
    const char *start = scan->at, *at = start;
    while (kinds[(unsigned char)*at] == PLAIN)
        at++;
    scan->at = at;
    if (*at == '\\' || (*at == '=' && may_hold_equals))
        return read_odd_name(scan, start, may_hold_equals);
    return text_between(start, at);
}

/* Reads as far as the value, which is left for the caller to set. NULL if it fails. */
static inline msgpack_object_kv *begin_pair(struct scan *scan, const char *kind)
{
    struct buffer *pairs = &scan->reader->pairs;
    struct text key = read_name(scan, false);
    if (key.size == 0) {
        error_set(scan->error, ERROR_BAD_MESSAGE, "a %s is missing, or has no name", kind);
    } else if (!skip(scan, '=')) {
        error_set(scan->error, ERROR_BAD_MESSAGE, "%s %s has no = and value", kind, QUOTE(key));
    } else if (buffer_reserve(pairs, sizeof(msgpack_object_kv))) {
        msgpack_object_kv *pair = (msgpack_object_kv *)(pairs->bytes + pairs->size);
        pairs->size += sizeof *pair;
        pair->key = value_of_text(key);
        return pair;
    }
    return NULL;
}

#define KEY_OF(pair) QUOTE(value_text(&(pair)->key))

static bool read_tag(struct scan *scan)
{
    msgpack_object_kv *pair = begin_pair(scan, "tag");
    if (!pair)
        return false;
    pair->val = value_of_text(read_name(scan, false));
    if (*scan->at == '=')
        return MISSHAPEN(scan, "tag %s has a second =; write it as \\=", KEY_OF(pair));
    return pair->val.via.str.size > 0 || MISSHAPEN(scan, "tag %s has no value", KEY_OF(pair));
}

/* Steps to the quote that closes a string, and finds the newline after that. */
static bool find_closing_quote(struct scan *scan, bool *has_escapes)
{
    for (; scan->at < scan->end && *scan->at != '"'; scan->at++) {
        scan->newlines += *scan->at == '\n';
        if (*scan->at == '\\' && scan->at + 1 < scan->end && scan->at[1] != '\n') {
            *has_escapes = true;
            scan->at++;
        }
    }
    if (scan->at > scan->newline)
        scan->newline = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
    return scan->newline;
}

static bool read_string(struct scan *scan, msgpack_object_kv *pair)
{
    const char *start = scan->at;
    bool has_escapes = false;
    scan->unclosed = !find_closing_quote(scan, &has_escapes);
    if (scan->unclosed || !ends_value(scan->at[1]))
        return MISSHAPEN(scan,
                         "the string in field %s lacks its closing quote, or holds a bare one",
                         KEY_OF(pair));
    struct text string = text_between(start, scan->at++);
    pair->val = value_of_text(has_escapes ? unescape(scan, string, "\"\\") : string);
    return true;
}

static void pass_bad_value(struct scan *scan, const msgpack_object_kv *pair)
{
    const char *start = scan->at;
    while (!ends_value(*scan->at))
        scan->at++;
    error_set(scan->error, ERROR_BAD_FEATURE,
              "field %s is %s; it must be a finite number, a 64-bit integer such as 7i, true, "
              "false, or a string in double quotes",
              KEY_OF(pair), QUOTE(text_between(start, scan->at)));
    scan->spoilt = true;
}

static bool read_field(struct scan *scan)
{
    msgpack_object_kv *pair = begin_pair(scan, "field");
    if (!pair)
        return false;
    if (skip(scan, '"'))
        return read_string(scan, pair);
    const char *end = scalar_read(scan->at, &pair->val);
    if (end && ends_value(*end))
        scan->at = end;
    else
        pass_bad_value(scan, pair);
    return true;
}

/* The largest unit that keeps it before the year 2128. */
static int64_t likely_unit(int64_t time)
{
    int64_t unit = 1000000000;
    for (int64_t most = 5000000000; unit > 1 && (time >= most || time <= -most); most *= 1000)
        unit /= 1000;
    return unit;
}

static bool read_time(struct scan *scan, struct flat_record *record)
{
    struct text rest = text_between(scan->at, scan->newline);
    int64_t time, unit = scan->reader->unit;
    scan->at = scalar_read_integer(scan->at, &time);
    if (scan->at)
        skip_blanks(scan);
    if (scan->at != scan->newline)
        return MISSHAPEN(scan, "%s follows the fields, and is no timestamp of 64 bits",
                         QUOTE(rest));
    if (__builtin_mul_overflow(time, unit ? unit : likely_unit(time), &record->time)) {
        error_set(scan->error, ERROR_BAD_MESSAGE,
                  "timestamp %s is outside the years 1678 to 2261; is the precision right?",
                  QUOTE(rest));
        scan->spoilt = true;
    }
    return true;
}

/* Returns whether it has the shape of a record. */
static bool read_record(struct scan *scan, struct flat_record *record)
{
    *record = (struct flat_record){.stream = read_name(scan, true)};
    if (record->stream.size == 0)
        return MISSHAPEN(scan, "the measurement is missing");
    while (skip(scan, ','))
        if (!read_tag(scan))
            return false;
    skip_blanks(scan);
    do {
        if (!read_field(scan))
            return false;
    } while (skip(scan, ','));
    const struct buffer *pairs = &scan->reader->pairs;
    record->values = (msgpack_object_map){(uint32_t)(pairs->size / sizeof(msgpack_object_kv)),
                                          (msgpack_object_kv *)pairs->bytes};
    skip_blanks(scan);
    record->has_time = scan->at != scan->newline;
    return !record->has_time || read_time(scan, record);
}

static enum line_reading step_past(struct line_reader *reader, struct text *unread,
                                   const char *newline, enum line_reading reading)
{
    *unread = text_between(newline + 1, unread->bytes + unread->size);
    reader->newlines++;
    return reading;
}

static enum line_reading read_whole(struct scan *scan, struct text *unread, bool final,
                                    struct flat_record *record)
{
    struct line_reader *reader = scan->reader;
    const char *first_newline = scan->newline;
    buffer_truncate(&reader->pairs, 0);
    buffer_truncate(&reader->unescaped, 0);
    bool shapely = read_record(scan, record);
    if (reader->pairs.failed || reader->unescaped.failed) {
        error_set_memory(scan->error);
        return LINE_BAD;
    }
    if (scan->unclosed && !final && unread->size < LINE_MOST_BYTES)
        return LINE_UNCLOSED;
    if (!shapely)
        return step_past(reader, unread, first_newline, LINE_BAD);
    reader->newlines += scan->newlines;
    return step_past(reader, unread, scan->newline, scan->spoilt ? LINE_BAD : LINE_RECORD);
}

/* It is refused at once, and none of it is kept. */
static enum line_reading read_endless(struct line_reader *reader, struct text *unread,
                                      struct error *error)
{
    bool is_news = !reader->skipping;
    *unread = text_between(unread->bytes + LINE_MOST_BYTES, unread->bytes + unread->size);
    reader->skipping = true;
    error_set(error, ERROR_BAD_MESSAGE, "a line may be %d KiB", LINE_MOST_BYTES >> 10);
    return is_news ? LINE_BAD : LINE_BLANK;
}

enum line_reading line_read(struct line_reader *reader, struct text *unread, bool final,
                            struct flat_record *record, struct error *error)
{
    size_t most = unread->size < LINE_MOST_BYTES ? unread->size : LINE_MOST_BYTES;
    const char *start = unread->bytes, *newline = most ? memchr(start, '\n', most) : NULL;
    reader->number = reader->newlines + 1;
    if (!newline)
        return most < LINE_MOST_BYTES ? LINE_PARTIAL : read_endless(reader, unread, error);
    struct scan scan = {reader, start, start, newline, start + most, .error = error};
    if (most > strlen(TEXT_BYTE_ORDER_MARK) &&
        memcmp(start, TEXT_BYTE_ORDER_MARK, strlen(TEXT_BYTE_ORDER_MARK)) == 0)
        scan.at += strlen(TEXT_BYTE_ORDER_MARK);
    skip_blanks(&scan);
    if (!reader->skipping && scan.at != newline && *scan.at != '#')
        return read_whole(&scan, unread, final, record);
    reader->skipping = false;
    return step_past(reader, unread, newline, LINE_BLANK);
}

void line_reader_release(struct line_reader *reader)
{
    buffer_free(&reader->pairs);
    buffer_free(&reader->unescaped);
}
