#include "client/learnctl/dialect.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/layout.h"
#include "client/learnctl/read/notation.h"
#include "client/learnctl/show.h"

#include <inttypes.h>

static const struct choice {
    const char *word;
    enum flag flag;
    unsigned value;
} choices[] = {
    {"csv", FLAG_FORMAT, FORMAT_CSV},     {"tsv", FLAG_FORMAT, FORMAT_TSV},
    {"jsonl", FLAG_FORMAT, FORMAT_JSONL}, {"libsvm", FLAG_FORMAT, FORMAT_LIBSVM},
    {"point", FLAG_DECIMAL, BY_POINT},    {".", FLAG_DECIMAL, BY_POINT},
    {"comma", FLAG_DECIMAL, BY_COMMA},    {",", FLAG_DECIMAL, BY_COMMA},
    {"day-first", FLAG_DATES, BY_DAY},    {"month-first", FLAG_DATES, BY_MONTH},
    {"comma", FLAG_SEPARATOR, ','},       {"semicolon", FLAG_SEPARATOR, ';'},
    {"tab", FLAG_SEPARATOR, '\t'},        {"\\t", FLAG_SEPARATOR, '\t'},
    {"space", FLAG_SEPARATOR, ' '},
};

/* Returns 0 on failure. */
static unsigned choose(enum flag flag, const char *word, struct error *error)
{
    error_set(error, ERROR_BAD_OPTION, "--%s is %s; it must be %sone of:", flag_texts[flag].name,
              QUOTE(text_of(word)), flag == FLAG_SEPARATOR ? "a mark such as '|', or " : "");
    for (const struct choice *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        if (choice->flag == flag && cell_is_word(text_of(word), choice->word))
            return choice->value;
        if (choice->flag == flag && strlen(choice->word) > 2)
            error_list(error, choice->word);
    }
    return 0;
}

static bool take_notation(struct invocation *given, unsigned family, unsigned chosen)
{
    given->ruled_out = (given->ruled_out | family) & ~chosen;
    return chosen;
}

static bool take_skip(struct invocation *given, const char *word, struct error *error)
{
    msgpack_object count = cell_read(text_of(word));
    given->has_skip = count.type == MSGPACK_OBJECT_POSITIVE_INTEGER;
    given->skip = given->has_skip ? count.via.u64 : 0;
    return given->has_skip ||
           FAIL(error, ERROR_BAD_OPTION, "--skip is %s; it must be a count of lines",
                QUOTE(text_of(word)));
}

bool dialect_take_flag(struct invocation *given, enum flag flag, const char *word,
                       struct error *error)
{
    switch (flag) {
    case FLAG_FORMAT:
        return (given->format = choose(flag, word, error));
    case FLAG_SEPARATOR:
        return (given->separator = (char)(strlen(word) == 1 && layout_is_separator(*word)
                                              ? (unsigned char)*word
                                              : choose(flag, word, error)));
    case FLAG_DECIMAL:
        return take_notation(given, BY_NUMBER, choose(flag, word, error));
    case FLAG_DATES:
        return take_notation(given, BY_ORDER, choose(flag, word, error));
    case FLAG_SKIP:
        return take_skip(given, word, error);
    case FLAG_HEADER:
    case FLAG_NO_HEADER:
        given->header = flag == FLAG_HEADER ? HEADER_PRESENT : HEADER_ABSENT;
        return true;
    default:
        return true;
    }
}

static void print_choice(enum flag flag, unsigned value)
{
    for (const struct choice *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        if (choice->flag == flag && choice->value == value) {
            printf(" --%s %s", flag_texts[flag].name, choice->word);
            return;
        }
    }
    if (flag == FLAG_SEPARATOR && value)
        printf(" --%s '%c'", flag_texts[flag].name, value);
}

void dialect_print_flags(const struct invocation *given)
{
    print_choice(FLAG_FORMAT, given->format);
    print_choice(FLAG_SEPARATOR, (unsigned char)given->separator);
    print_choice(FLAG_DECIMAL, BY_NUMBER & ~given->ruled_out);
    print_choice(FLAG_DATES, BY_ORDER & ~given->ruled_out);
    if (given->header)
        fputs(given->header == HEADER_PRESENT ? " --header" : " --no-header", stdout);
    if (given->has_skip)
        printf(" --skip %" PRIu64, given->skip);
    if (given->encoding) {
        fputs(" --encoding", stdout);
        show_argument(text_of(given->encoding));
    }
}
