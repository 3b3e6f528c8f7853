/* Output for people. Users' text is always escaped, so it cannot steer a terminal. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"
#include "proto/value.h"

#include <stdio.h>

/* These return the columns that they fill; with `out` NULL they only measure. */
int show_text(FILE *out, struct text text);
int show_value(FILE *out, const msgpack_object *value);

/* To stdout, with spaces after it up to `width`. */
void show_padded(const msgpack_object *value, int width);

/* To stdout: a space, then the text as one word that a shell reads back unchanged. */
void show_argument(struct text text);

/* To stdout, without a newline: a command to type. `operand` follows the model, unless it is NULL.
 */
void show_command(const char *command, const char *model, const struct text *operand);

struct figure {
    char string[32];
};

/* To `digits` significant ones, but a long whole part is spelt out. NaN is a dash. */
struct figure figure_of_number(double number, int digits);
#define NUMBER(number, digits) (figure_of_number(number, digits).string)

/* A model's error: 0.1234, or as a rate, 12.34% */
struct figure figure_of_score(double error, bool is_rate);
#define SCORE(error, is_rate) (figure_of_score(error, is_rate).string)

/* 36,733 */
struct figure figure_of_count(uint64_t count);
#define COUNT(count) (figure_of_count(count).string)
#define PLURAL(count) ((count) == 1 ? "" : "s")

static inline int wider(int a, int b)
{
    return a > b ? a : b;
}

/* Fails if anything printed so far could not be written. */
bool show_flush(struct error *error);

/* One line on stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Returns `memory`, or exits if it is NULL: a command has no way to go on without. */
void *needed(void *memory);

/* The same for a buffer's bytes, which are NULL if it never had any. */
static inline void *needed_bytes(const struct buffer *buffer)
{
    return buffer->failed ? needed(NULL) : buffer->bytes;
}
