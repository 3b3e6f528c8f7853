/* Reads InfluxDB's line protocol:
 *
 *     measurement,tag=value,tag=value field=1.5,field="text" timestamp
 *
 * A line ends at the first newline outside quotes. One whose shape is wrong ends at its very first,
 * since a quote that was left open would otherwise take good lines with it. */
#pragma once

#include "daemon/feed/delivery.h"

enum { LINE_MOST_BYTES = 256 << 10 }; /* with its newline */

/* It starts as zero, but for its unit. */
struct line_reader {
    int64_t unit;    /* of timestamps, in nanoseconds; 0 to tell by their size */
    uint64_t number; /* of the latest line, counting from 1 */

    uint64_t newlines;
    bool skipping; /* the rest of a line that was too long */
    struct buffer pairs, unescaped;
};

enum line_reading {
    LINE_RECORD,
    LINE_BLANK,
    LINE_BAD,      /* see the error; if that is for want of memory, the line is left unread */
    LINE_PARTIAL,  /* no newline has come */
    LINE_UNCLOSED, /* one has, but inside quotes */
};

/* Reads the line at the start of `unread`, and steps past it. With `final`, a quote that is not yet
 * closed never will be. The record points into the input, and into the reader until its next use.
 */
enum line_reading line_read(struct line_reader *reader, struct text *unread, bool final,
                            struct flat_record *record, struct error *error);

/* Frees its buffers. It can go on from where it was. */
void line_reader_release(struct line_reader *reader);
