#include "client/learnctl/read/lines.h"

#include "client/learnctl/show.h"
#include "proto/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = DECODER_MOST_BYTES, GATHER_BYTES = 1 << 20, GATHER_MS = 100 };

bool lines_open(struct lines *lines, const char *path, const char *encoding, struct error *error)
{
    struct stat status;
    *lines = (struct lines){.bytes = needed(calloc(LINES_LONGEST + READ_BYTES + 1, 1))};
    lines->descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->descriptor < 0 || fstat(lines->descriptor, &status) < 0)
        return FAIL(error, ERROR_BAD_REQUEST, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, ERROR_BAD_REQUEST, "this is a directory; name a file in it");
    lines->bytes_in_all = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return !encoding || (lines->decoder = decoder_new(encoding, error));
}

void lines_close(struct lines *lines)
{
    if (lines->descriptor > STDIN_FILENO)
        close(lines->descriptor);
    decoder_free(lines->decoder);
    free(lines->bytes);
}

static bool is_garbled(const struct lines *lines)
{
    return lines->decoder && lines->decoder->garbled;
}

static bool is_ready(const struct lines *lines, int wait_ms)
{
    return poll(&(struct pollfd){lines->descriptor, POLLIN, 0}, 1, wait_ms) != 0;
}

static void move_to_front(struct lines *lines)
{
    lines->scanned -= lines->start;
    lines->end -= lines->start;
    memmove(lines->bytes, lines->bytes + lines->start, lines->end + 1);
    lines->start = 0;
}

/* Reads more. A NUL always follows the bytes. */
static bool fill(struct lines *lines, struct error *error)
{
    struct decoder *decoder = lines->decoder;
    if (lines->start > 0)
        move_to_front(lines);
    char *out = lines->bytes + lines->end;
    ssize_t size = decoder ? read(lines->descriptor, decoder->piece + decoder->size,
                                  sizeof decoder->piece - decoder->size)
                           : read(lines->descriptor, out, READ_BYTES);
    if (size < 0)
        return errno == EAGAIN || FAIL(error, ERROR_BAD_REQUEST, "%s", strerror(errno));
    if (decoder)
        decoder->size += (size_t)size;
    lines->bytes_read += (size_t)size;
    lines->end += decoder ? decoder_convert(decoder, size == 0, out) : (size_t)size;
    lines->bytes[lines->end] = '\0';
    lines->exhausted = size == 0 && !is_garbled(lines);
    return true;
}

bool lines_can_gather(const struct lines *lines)
{
    return !lines->exhausted && !is_garbled(lines) && lines->end - lines->start <= LINES_LONGEST;
}

bool lines_gather(struct lines *lines, struct error *error)
{
    uint64_t goal = lines->bytes_read + GATHER_BYTES;
    if (lines_can_gather(lines))
        is_ready(lines, WAIT_FOR_EVER);
    int64_t deadline_ms = clock_ms() + GATHER_MS;
    while (lines_can_gather(lines) && lines->bytes_read < goal &&
           is_ready(lines, clock_ms_until(deadline_ms)))
        if (!fill(lines, error))
            return false;
    return true;
}

static void skip(struct lines *lines, size_t size)
{
    lines->scanned = lines->start += size;
}

/* Moves `scanned` to where the line ends, or the bytes do. */
static bool scan(struct lines *lines, struct error *error)
{
    if (lines->after_cr && lines->start < lines->end) {
        lines->after_cr = false;
        skip(lines, lines->bytes[lines->start] == '\n');
    }
    lines->scanned += strcspn(lines->bytes + lines->scanned, "\r\n");
    if (lines->scanned - lines->start > LINES_LONGEST)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "the line is longer than %d MiB",
                    LINES_LONGEST >> 20);
    if (lines->scanned < lines->end && lines->bytes[lines->scanned] == '\0')
        return FAIL(error, ERROR_BAD_REQUEST,
                    "there is a NUL byte, so this is not UTF-8 text; for UTF-16 give "
                    "--encoding utf-16le, and unpack an archive or a workbook first");
    if (lines->scanned == lines->end && is_garbled(lines))
        return FAIL(error, ERROR_BAD_REQUEST, "the text is not in --encoding %s",
                    QUOTE(text_of(lines->decoder->encoding)));
    return true;
}

struct text lines_skip_mark(struct text text)
{
    static const struct text mark = TEXT(TEXT_BYTE_ORDER_MARK);
    if (text.size >= mark.size && memcmp(text.bytes, mark.bytes, mark.size) == 0)
        return (struct text){text.bytes + mark.size, text.size - mark.size};
    return text;
}

static struct text take(struct lines *lines)
{
    struct text line = {lines->bytes + lines->start, lines->scanned - lines->start};
    lines->after_cr = lines->bytes[lines->scanned] == '\r';
    skip(lines, line.size + (lines->scanned < lines->end));
    return lines_skip_mark(line);
}

enum step lines_next(struct lines *lines, int wait_ms, struct text *line, struct error *error)
{
    while (scan(lines, error)) {
        if (lines->scanned < lines->end || (lines->exhausted && lines->start < lines->end)) {
            lines->number++;
            *line = take(lines);
            return STEP_ROW;
        }
        if (lines->exhausted || lines->looking_ahead)
            return STEP_END;
        if (!is_ready(lines, wait_ms))
            return STEP_IDLE;
        if (!fill(lines, error))
            break;
    }
    lines->number++;
    return STEP_FAILED;
}
