#include "daemon/store/numbers.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>

enum { MARK_DOUBLE = 0xcb, MARK_COUNT = 0xcf, WIDTH = 8, TRACK_BITS = 8, NOT_DECIMAL = 7 };

static const double units[NOT_DECIMAL] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

/* The numbers that follow one text, such as a field's name. */
struct track {
    uint64_t last;
    unsigned places;
};

static void put_varint(struct buffer *out, uint64_t number)
{
    uint8_t bytes[10], size = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)number | 0x80;
    bytes[size++] = (uint8_t)number;
    buffer_append(out, bytes, size);
}

static bool take(struct text *in, void *bytes, size_t size)
{
    if (in->size < size)
        return false;
    memcpy(bytes, in->bytes, size);
    *in = (struct text){in->bytes + size, in->size - size};
    return true;
}

static bool take_varint(struct text *in, uint64_t *number)
{
    uint8_t byte = 0x80;
    *number = 0;
    for (int shift = 0; byte & 0x80 && shift < 64 && take(in, &byte, 1); shift += 7)
        *number |= (uint64_t)(byte & 0x7f) << shift;
    return !(byte & 0x80);
}

/* Small steps either way become small numbers. */
static uint64_t step_to(struct track *track, uint64_t next)
{
    uint64_t step = next - track->last;
    track->last = next;
    return step << 1 ^ -(step >> 63);
}

static uint64_t step_by(struct track *track, uint64_t step)
{
    return track->last += step >> 1 ^ -(step & 1);
}

static uint64_t bits_of_decimal(uint64_t digits, unsigned places)
{
    double value = (double)(int64_t)digits / units[places];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool is_decimal(uint64_t bits, unsigned places, uint64_t *digits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    value *= units[places];
    if (!(fabs(value) < 0x1p53))
        return false;
    *digits = (uint64_t)llround(value);
    return bits_of_decimal(*digits, places) == bits;
}

static void put_double(struct track *track, uint64_t bits, struct buffer *out)
{
    uint64_t digits = 0;
    if (!is_decimal(bits, track->places, &digits)) {
        unsigned places = 0;
        while (places < NOT_DECIMAL && !is_decimal(bits, places, &digits))
            places++;
        put_varint(out, 2 * places + 1);
        if (places == NOT_DECIMAL) {
            buffer_append(out, &(uint64_t){htobe64(bits)}, WIDTH);
            return;
        }
        *track = (struct track){.places = places};
    }
    put_varint(out, 2 * step_to(track, digits));
}

static bool take_double(struct track *track, struct text *in, uint64_t *bits)
{
    uint64_t code;
    if (!take_varint(in, &code))
        return false;
    if (code & 1 && code / 2 >= NOT_DECIMAL) {
        bool whole = take(in, bits, WIDTH);
        *bits = be64toh(*bits);
        return whole;
    }
    if (code & 1) {
        *track = (struct track){.places = (unsigned)code / 2};
        if (!take_varint(in, &code))
            return false;
    }
    *bits = bits_of_decimal(step_by(track, code / 2), track->places);
    return true;
}

/* Copies up to and with the next mark, and gives that, or 0 at the end. The last eight bytes copied
 * choose the track. */
static uint8_t copy_to_mark(struct text *in, struct buffer *out, size_t *track)
{
    uint64_t recent = 0;
    uint8_t mark = 0;
    size_t size = 0;
    while (size < in->size && !mark) {
        uint8_t byte = (uint8_t)in->bytes[size++];
        recent = recent << 8 | byte;
        mark = byte == MARK_DOUBLE || byte == MARK_COUNT ? byte : 0;
    }
    buffer_append(out, in->bytes, size);
    *in = (struct text){in->bytes + size, in->size - size};
    *track = (recent * 0x9e3779b97f4a7c15 >> (64 - TRACK_BITS)) * 2 + (mark == MARK_COUNT);
    return mark;
}

void numbers_split(struct text journal, struct buffer *out)
{
    struct track tracks[2 << TRACK_BITS] = {0};
    struct buffer rest = {0}, numbers = {0};
    size_t track;
    uint64_t bits;
    for (uint8_t mark;
         (mark = copy_to_mark(&journal, &rest, &track)) && take(&journal, &bits, WIDTH);) {
        if (mark == MARK_DOUBLE)
            put_double(&tracks[track], be64toh(bits), &numbers);
        else
            put_varint(&numbers, step_to(&tracks[track], be64toh(bits)));
    }
    buffer_append(&rest, journal.bytes, journal.size);
    put_varint(out, rest.size);
    buffer_append(out, rest.bytes, rest.size);
    buffer_append(out, numbers.bytes, numbers.size);
    out->failed |= rest.failed || numbers.failed;
    buffer_free(&rest);
    buffer_free(&numbers);
}

bool numbers_merge(struct text split, struct buffer *journal)
{
    struct track tracks[2 << TRACK_BITS] = {0};
    uint64_t size, bits = 0;
    if (!take_varint(&split, &size) || size > split.size)
        return false;
    struct text rest = {split.bytes, size}, numbers = {split.bytes + size, split.size - size};
    size_t track;
    for (uint8_t mark; numbers.size > 0 && (mark = copy_to_mark(&rest, journal, &track));) {
        if (!(mark == MARK_DOUBLE ? take_double(&tracks[track], &numbers, &bits)
                                  : take_varint(&numbers, &bits)))
            return false;
        bits = htobe64(mark == MARK_DOUBLE ? bits : step_by(&tracks[track], bits));
        buffer_append(journal, &bits, WIDTH);
    }
    buffer_append(journal, rest.bytes, rest.size);
    return numbers.size == 0 && !journal->failed;
}
