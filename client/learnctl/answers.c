#include "client/learnctl/answers.h"

#include "client/learnctl/json.h"
#include "client/learnctl/show.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>

/* A copy of another model has seen nothing either, but has an answer or a ranking to give. */
static bool is_blank(const msgpack_object *result)
{
    msgpack_object y = reply_value(result, "y");
    return reply_entries(value_find(result, "importance")).size == 0 &&
           (y.type == MSGPACK_OBJECT_NIL || (y.type == MSGPACK_OBJECT_FLOAT64 && y.via.f64 == 0));
}

bool answer_say_if_untaught(const struct invocation *given, const msgpack_object *result)
{
    bool untaught = reply_count(result, "seen") == 0 && is_blank(result);
    if (untaught)
        printf("Model %s has learnt nothing yet.\n", QUOTE(text_of(given->model)));
    return untaught;
}

/* The daemon passes over features that it does not know, so a typo would get a confident answer. */
bool answer_warn_of_unknown(const msgpack_object *result)
{
    msgpack_object_array unknown = reply_array(result, "unknown");
    for (uint32_t i = 0; i < unknown.size; i++)
        complain("%s has no effect: the model has never seen a feature of that name",
                 DESCRIBE(&unknown.ptr[i]));
    return unknown.size > 0;
}

void answer_print_sentence(const struct invocation *given, const msgpack_object *result)
{
    struct answer answer = reply_answer(result);
    if (answer_say_if_untaught(given, result))
        return;
    show_value(stdout, &answer.y);
    if (isnan(answer.probability))
        printf("  (interval: %s to %s)\n", NUMBER(answer.low, 6), NUMBER(answer.high, 6));
    else
        printf("  (probability %.3f)\n", answer.probability);
    if (value_find(result, "quantiles")) {
        fputs("Quantiles: ", stdout);
        show_value(stdout, value_find(result, "quantiles"));
        putchar('\n');
    }
    if (answer.novelty > 1.5)
        complain("this row is unlike those that the model has learnt (novelty %.1f)",
                 answer.novelty);
}

void answer_print_header(struct answer_format format, msgpack_object_array quantiles)
{
    if (format.json)
        return;
    fputs(format.classify ? "prediction,probability" : "prediction,low,high", stdout);
    for (uint32_t i = 0; i < format.quantiles; i++)
        if (quantiles.size == format.quantiles)
            printf(",q%s", DESCRIBE(&quantiles.ptr[i]));
        else
            printf(",quantile%u", i + 1);
    putchar('\n');
}

static bool holds_any(struct text text, const char *bytes)
{
    for (; *bytes; bytes++)
        if (memchr(text.bytes, *bytes, text.size))
            return true;
    return false;
}

/* Only text comes here, so a negative number never gets the apostrophe that disarms a formula. */
static void print_text_cell(struct text text, bool terminal)
{
    char *bytes = NULL;
    size_t size;
    FILE *cell = needed(open_memstream(&bytes, &size));
    if (text.size > 0 && holds_any((struct text){text.bytes, 1}, "=+-@\t\r\n"))
        fputc('\'', cell);
    if (terminal)
        show_text(cell, text);
    else
        fwrite(text.bytes, 1, text.size, cell);
    fclose(cell);
    if (holds_any((struct text){needed(bytes), size}, ",;\"\t\r\n"))
        csv_fwrite(stdout, bytes, size);
    else
        fwrite(bytes, 1, size, stdout);
    free(bytes);
}

static void print_number_cell(const char *before, double number)
{
    fputs(before, stdout);
    if (!isnan(number))
        fputs(NUMBER(number, 10), stdout);
}

static void print_csv(struct answer_format format, const msgpack_object *result)
{
    struct answer answer = reply_answer(result);
    msgpack_object_array quantiles = reply_array(result, "quantiles");
    if (answer.y.type == MSGPACK_OBJECT_STR)
        print_text_cell(value_text(&answer.y), format.terminal);
    else if (answer.y.type == MSGPACK_OBJECT_FLOAT64)
        print_number_cell("", answer.y.via.f64);
    else if (answer.y.type != MSGPACK_OBJECT_NIL)
        show_value(stdout, &answer.y);
    if (format.classify) {
        print_number_cell(",", answer.probability);
    } else {
        print_number_cell(",", answer.low);
        print_number_cell(",", answer.high);
    }
    for (uint32_t i = 0; i < format.quantiles; i++)
        print_number_cell(",", i < quantiles.size ? quantiles.ptr[i].via.f64 : NAN);
    putchar('\n');
}

void answer_print_line(struct answer_format format, const msgpack_object *result)
{
    if (format.json)
        json_print(json_from_reply(result));
    else
        print_csv(format, result);
}

void answer_print_gap(struct answer_format format, const char *code, const char *message)
{
    if (format.json)
        json_print(json_pack("{sn s{ss ss}}", "y", "error", "code", code, "message", message));
    else
        print_csv(format, NULL);
}
