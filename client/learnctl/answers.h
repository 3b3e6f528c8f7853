/* Prints predictions: one for a person, or a file's as CSV or JSON Lines. */
#pragma once

#include "client/learnctl/session.h"

result_printer answer_print_sentence;

struct answer_format {
    bool json, classify, terminal;
};

void answer_print_header(struct answer_format format);

/* `result` is that of `predict` for one row. */
void answer_print_line(struct answer_format format, const msgpack_object *result);

/* Holds the place of a row that was refused. */
void answer_print_gap(struct answer_format format, const char *code, const char *message);
