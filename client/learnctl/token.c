#include "client/learnctl/token.h"

#include "client/learnctl/read/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static struct text trim(struct text text)
{
    text = lines_skip_mark(text);
    while (text.size > 0 && isspace((unsigned char)text.bytes[0]))
        text = (struct text){text.bytes + 1, text.size - 1};
    while (text.size > 0 && isspace((unsigned char)text.bytes[text.size - 1]))
        text.size--;
    return text;
}

static bool take(struct text text, const char *origin, char token[TOKEN_SIZE], struct error *error)
{
    struct text word = trim(text);
    bool fits = word.size > 0 && text.size < TOKEN_SIZE;
    for (size_t i = 0; fits && i < word.size; i++)
        fits = isgraph((unsigned char)word.bytes[i]);
    if (!fits)
        return FAIL(error, ERROR_BAD_OPTION,
                    "%s must hold one token and nothing else, as `learnd --new-token` printed it",
                    origin);
    snprintf(token, TOKEN_SIZE, "%.*s", (int)word.size, word.bytes);
    return true;
}

/* The path is not shown, since a user may have put the token itself there. */
static bool read_file(const char *path, char token[TOKEN_SIZE], struct error *error)
{
    char bytes[TOKEN_SIZE];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    bool good = (file && !ferror(file)) ||
                FAIL(error, ERROR_BAD_OPTION, "cannot read the --token-file: %s", strerror(errno));
    if (file)
        fclose(file);
    return good && take((struct text){bytes, size}, "the --token-file", token, error);
}

bool token_read(const char *path, char token[TOKEN_SIZE], struct error *error)
{
    const char *variable = getenv("LEARND_TOKEN");
    token[0] = '\0';
    if (path)
        return read_file(path, token, error);
    return !variable || !*variable || take(text_of(variable), "$LEARND_TOKEN", token, error);
}
