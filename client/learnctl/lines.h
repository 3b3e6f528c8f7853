/* A text file or a pipe, line by line, in constant memory. LF, CRLF and CR each end a line. */
#pragma once

#include "client/learnctl/source.h"

enum { LINES_LONGEST = 4 << 20 };

struct lines {
    int descriptor;
    uint64_t number; /* of the latest line, from 1 */
    uint64_t bytes_taken, bytes_in_all;
    char *bytes;
    size_t start, scanned, end; /* no line ends between the first two */
    bool after_cr, exhausted;
};

/* "-" is standard input. Close it even if this fails. */
bool lines_open(struct lines *lines, const char *path, struct error *error);
void lines_close(struct lines *lines);

/* The line comes without its ending or a byte order mark, and lasts until the next call. */
enum step lines_next(struct lines *lines, int wait_ms, struct text *line, struct error *error);

/* Without its byte order mark, if it has one. */
struct text lines_skip_mark(struct text text);
