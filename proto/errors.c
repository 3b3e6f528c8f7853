#include "proto/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ERROR_WORD(code, word) [code] = (word),

const char *error_word(enum error_code code)
{
    static const char *const words[] = {ERROR_LIST(ERROR_WORD)};
    return words[code];
}

void error_set(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    char context[sizeof cause.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, cause.code, "%s: %s", context, cause.message);
}

void error_list(struct error *error, const char *word)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s %s",
             error->message[used - 1] == ':' ? "" : ",", word);
}

void error_set_memory(struct error *error)
{
    error_set(error, ERROR_OUT_OF_MEMORY, "there is not enough memory");
}
