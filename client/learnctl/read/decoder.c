#include "client/learnctl/read/decoder.h"

#include "client/learnctl/show.h"

#include <errno.h>
#include <stdlib.h>

struct decoder *decoder_new(const char *encoding, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_set(error, ERROR_BAD_OPTION, "--encoding %s is not among those that `iconv -l` lists",
                  QUOTE(text_of(encoding)));
        return NULL;
    }
    struct decoder *decoder = needed(calloc(1, sizeof *decoder));
    decoder->converter = converter;
    decoder->encoding = encoding;
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (decoder)
        iconv_close(decoder->converter);
    free(decoder);
}

size_t decoder_convert(struct decoder *decoder, bool is_last, char *out)
{
    char *in = decoder->piece;
    size_t room = DECODER_MOST_BYTES;
    if (iconv(decoder->converter, is_last && decoder->size == 0 ? NULL : &in, &decoder->size, &out,
              &room) == (size_t)-1)
        decoder->garbled = is_last || errno != EINVAL;
    memmove(decoder->piece, in, decoder->size);
    return DECODER_MOST_BYTES - room;
}
