#include "tests/unit/support/check.h"

#include <stdio.h>

static char current_case[512];

void check_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void check_between(const char *what, double value, double low, double high, const char *file,
                   int line)
{
    if (value >= low && value <= high)
        return;
    print_error("%s is %.15g, not from %.15g to %.15g\n    last case: %s\n", what, value, low, high,
                current_case);
    _fail(file, line);
}
