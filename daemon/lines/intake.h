/* From lines to the calls that teach them, for a socket and an HTTP body alike. */
#pragma once

#include "daemon/lines/line.h"

/* It starts as zero, but for the reader's unit. */
struct intake {
    struct line_reader reader;
    struct delivery delivery;
    bool delivering;
    uint64_t effort;             /* about how many nanoseconds the last step took */
    uint64_t bad_lines, counted; /* how many, and the number of the latest */
};

enum intake_step {
    INTAKE_BEGUN,    /* the call is ready to run */
    INTAKE_FAILED,   /* the call has its error */
    INTAKE_PASSED,   /* a line with nothing in it */
    INTAKE_PARTIAL,  /* it needs more input */
    INTAKE_UNCLOSED, /* likewise, to close a quote */
};

/* `unread` and `final` are as for line_read. The input stays where it is until more is needed. */
enum intake_step intake_next(struct intake *intake, struct text *unread, bool final,
                             struct call *call);

/* For a step or a call that failed. If the line is to blame, it is counted, and the error is given
 * its number. If not, this is false, and the next step tries the same again. */
bool intake_skip(struct intake *intake, struct call *call);

/* Counts a line that is known to be bad, and gives the error its number. */
void intake_count_bad(struct intake *intake, struct call *call);

/* Frees its buffers. Between lines, it can go on from where it was. */
void intake_release(struct intake *intake);
