/* Works out from its first rows how a table is laid out. */
#pragma once

#include "client/learnctl/read/source.h"

struct layout {
    char separator;
    uint64_t top;  /* the line of the header, or else of the first row */
    size_t titles; /* rows above that */
    size_t width;
    bool has_header;
    bool has_row_names; /* in a first column that the header leaves out, as R writes them */
};

/* Waits for a row of data, or the end. It takes no line but Excel's `sep=;`. */
bool layout_find(struct layout *layout, struct lines *lines, const struct invocation *given,
                 struct error *error);

void layout_describe(const struct layout *layout, char *out, size_t size);

/* Not what a number is made of, nor a quote. */
static inline bool layout_is_separator(char byte)
{
    return byte == '\t' || (byte && strchr(" ,;|:^~!#&*/\\@=", byte));
}
