#include "client/learnctl/show.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <uniwidth.h>

int show_text(FILE *out, struct text text)
{
    int width = 0;
    while (text.size > 0) {
        char shown[TEXT_CHARACTER_SIZE];
        text_show_next(&text, shown);
        width += u8_strwidth((const uint8_t *)shown, "UTF-8");
        if (out)
            fputs(shown, out);
    }
    return width;
}

static int show_list(FILE *out, msgpack_object_array list)
{
    int width = 0;
    for (uint32_t i = 0; i < list.size; i++) {
        width += show_text(out, text_of(i > 0 ? "," : ""));
        width += show_value(out, &list.ptr[i]);
    }
    return width;
}

int show_value(FILE *out, const msgpack_object *value)
{
    struct figure figure;
    switch (value->type) {
    case MSGPACK_OBJECT_STR:
        return show_text(out, value_text(value));
    case MSGPACK_OBJECT_ARRAY:
        return show_list(out, value->via.array);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        snprintf(figure.string, sizeof figure.string, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        snprintf(figure.string, sizeof figure.string, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT64:
        figure = figure_of_number(value->via.f64, 6);
        break;
    default:
        return show_text(out, text_of(DESCRIBE(value)));
    }
    return show_text(out, text_of(figure.string));
}

void show_padded(const msgpack_object *value, int width)
{
    printf("%*s", wider(width - show_value(stdout, value), 0), "");
}

void show_argument(struct text text)
{
    bool plain = text.size > 0;
    for (size_t i = 0; i < text.size; i++)
        plain &= isalnum((unsigned char)text.bytes[i]) ||
                 text_count(text_of("-_./:"), text.bytes[i]) > 0;
    fputs(plain ? " " : " '", stdout);
    while (text.size > 0) {
        char shown[TEXT_CHARACTER_SIZE];
        text_show_next(&text, shown);
        fputs(strcmp(shown, "'") == 0 ? "'\\''" : shown, stdout);
    }
    fputs(plain ? "" : "'", stdout);
}

void show_command(const char *command, const char *model, const struct text *operand)
{
    printf("learnctl %s", command);
    if (model[0] == '-' || (operand && operand->size > 0 && operand->bytes[0] == '-'))
        fputs(" --", stdout);
    show_argument(text_of(model));
    if (operand)
        show_argument(*operand);
}

struct figure figure_of_number(double number, int digits)
{
    struct figure figure = {"-"};
    if (fabs(number) >= pow(10, digits - 1) && fabs(number) < 1e15)
        snprintf(figure.string, sizeof figure.string, "%.0f", number);
    else if (!isnan(number))
        snprintf(figure.string, sizeof figure.string, "%.*g", digits, number);
    return figure;
}

struct figure figure_of_score(double error, bool is_rate)
{
    struct figure figure = figure_of_number(error, 4);
    if (is_rate && !isnan(error))
        snprintf(figure.string, sizeof figure.string, "%.2f%%", 100 * error);
    return figure;
}

struct figure figure_of_count(uint64_t count)
{
    struct figure figure = {0};
    char digits[24], *next = figure.string;
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

bool show_flush(struct error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, ERROR_BAD_REQUEST, "cannot write the output: %s", strerror(errno));
}

void complain(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fputs("learnctl: ", stderr);
    show_text(stderr, text_of(message));
    fputc('\n', stderr);
}

void *needed(void *memory)
{
    if (!memory) {
        complain("there is not enough memory");
        exit(1);
    }
    return memory;
}
