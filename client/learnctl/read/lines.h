/* A text file or a pipe, line by line, in constant memory. LF, CRLF and CR each end a line. */
#pragma once

#include "client/learnctl/read/decoder.h"

enum { LINES_LONGEST = 4 << 20 };

enum step {
    STEP_ROW,
    STEP_BAD_ROW, /* `error` says why; the rows after it can still be read */
    STEP_IDLE,    /* no row came in the time allowed */
    STEP_END,
    STEP_FAILED,
};

enum { WAIT_FOR_EVER = -1 };

struct lines {
    int descriptor;
    struct decoder *decoder;           /* NULL for UTF-8 */
    uint64_t number;                   /* of the latest line, from 1 */
    uint64_t bytes_read, bytes_in_all; /* the latter is 0 if unknown */
    char *bytes;
    size_t start, scanned, end; /* no line ends between the first two */
    bool after_cr, exhausted, looking_ahead;
};

/* "-" is standard input, and `encoding` may be NULL. Close it even if this fails. */
bool lines_open(struct lines *lines, const char *path, const char *encoding, struct error *error);
void lines_close(struct lines *lines);

/* The line comes without its ending or a byte order mark, and lasts until the next call. */
enum step lines_next(struct lines *lines, int wait_ms, struct text *line, struct error *error);

/* Reads on without taking a line: a file's next megabyte, or what a pipe gives in a moment once it
 * gives anything. */
bool lines_can_gather(const struct lines *lines);
bool lines_gather(struct lines *lines, struct error *error);

/* A copy that ends with the lines gathered so far. Reading it takes none from the original. */
static inline struct lines lines_ahead(const struct lines *lines)
{
    struct lines ahead = *lines;
    ahead.looking_ahead = true;
    return ahead;
}

/* Without its byte order mark, if it has one. */
struct text lines_skip_mark(struct text text);
