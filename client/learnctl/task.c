#include "client/learnctl/task.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"
#include "proto/frame.h"

#include <math.h>

enum {
    LOWEST_CODE = -1, /* integers in this range may stand for classes, */
    HIGHEST_CODE = 9,
    ROWS_PER_CODE = 10, /* if each comes about this often */
    FEW_TEXTS = 10,
};

struct census {
    size_t numbers, booleans, texts;
    bool all_codes, all_signs;
    unsigned codes;  /* a bit for each that came */
    size_t numerals; /* distinct texts that hold a digit */
    struct text numeral[BATCH_ROWS];
};

static void count_number(struct census *census, double number)
{
    bool is_code = number == floor(number) && number >= LOWEST_CODE && number <= HIGHEST_CODE;
    census->numbers++;
    census->all_codes &= is_code;
    census->all_signs &= is_code && number <= 1;
    if (is_code)
        census->codes |= 1U << (int)(number - LOWEST_CODE);
}

static void count_text(struct census *census, struct text text)
{
    census->texts++;
    for (size_t i = 0; i < census->numerals; i++)
        if (text_equal(census->numeral[i], text))
            return;
    if (cell_count_digits(text) > 0)
        census->numeral[census->numerals++] = text;
}

static bool take_census(const struct batch *batch, struct census *census, struct error *error)
{
    msgpack_zone *zone = needed(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    struct text labels = buffer_text(&batch->labels);
    msgpack_object label;
    double number;
    while (labels.size > 0 && frame_decode(&labels, zone, &label, error)) {
        if (value_number(&label, &number))
            count_number(census, number);
        else if (label.type == MSGPACK_OBJECT_STR)
            count_text(census, value_text(&label));
        else
            census->booleans++;
    }
    msgpack_zone_free(zone);
    return labels.size == 0;
}

/* The majority decides, so that a stray word does not turn measurements into classes. */
static struct guess judge(const struct census *census)
{
    size_t codes = (size_t)__builtin_popcount(census->codes);
    if (census->texts + census->booleans >= census->numbers)
        return (struct guess){"classify", census->texts ? "holds text" : "holds true or false"};
    if (census->all_signs || (census->all_codes && census->numbers >= ROWS_PER_CODE * codes))
        return (struct guess){"classify", "holds only a few small integers"};
    return (struct guess){"regress", "holds numbers"};
}

bool task_guess(const struct batch *batch, struct guess *guess, struct error *error)
{
    struct census census = {.all_codes = true, .all_signs = true};
    if (!take_census(batch, &census, error))
        return false;
    if (census.numerals >= FEW_TEXTS && 4 * census.numerals > batch->count)
        return FAIL(error, ERROR_BAD_LABEL,
                    "the labels, such as %s, are not plain numbers and seldom repeat; write them "
                    "without units, or give --task classify if they are classes",
                    QUOTE(census.numeral[0]));
    *guess = judge(&census);
    return true;
}
