/* Turns text of a named encoding into UTF-8, piece by piece. */
#pragma once

#include "proto/errors.h"
#include "proto/text.h"

#include <iconv.h>

enum { DECODER_MOST_BYTES = 64 << 10 }; /* from one piece */

struct decoder {
    iconv_t converter;
    const char *encoding;
    bool garbled; /* all before the fault has been given */
    size_t size;
    char piece[DECODER_MOST_BYTES / 16]; /* the caller appends to it */
};

/* NULL on failure. */
struct decoder *decoder_new(const char *encoding, struct error *error);
void decoder_free(struct decoder *decoder);

/* Returns the bytes written. A character that is cut short waits for the next piece. */
size_t decoder_convert(struct decoder *decoder, bool is_last, char *out);

/* Says what to do about text that is not UTF-8. */
#define ADVICE_ON_ENCODING "name the file's encoding, as in --encoding windows-1252"
