/* Prints predictions: one for a person, or a file's as CSV or JSON Lines. */
#pragma once

#include "client/learnctl/session.h"

result_printer answer_print_sentence;

/* Each returns whether it had something to say. */
bool answer_say_if_untaught(const struct invocation *given, const msgpack_object *result);
bool answer_warn_of_unknown(const msgpack_object *result);

struct answer_format {
    bool json, classify, terminal;
    uint32_t quantiles;
};

/* Columns are numbered if the quantiles' levels are not known. */
void answer_print_header(struct answer_format format, msgpack_object_array quantiles);

/* `result` is that of `predict` for one row. */
void answer_print_line(struct answer_format format, const msgpack_object *result);

/* Holds the place of a row that was refused. */
void answer_print_gap(struct answer_format format, const char *code, const char *message);
