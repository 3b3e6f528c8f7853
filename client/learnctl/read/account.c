/* Tells the user how their samples were understood. */
#include "client/learnctl/read/samples.h"
#include "client/learnctl/show.h"

enum { COLUMNS_NAMED = 10 };

static bool is_feature_of(const struct column *column, enum kind kind)
{
    return column->role == ROLE_FEATURE && column_kind(column) == kind;
}

static size_t count_features(const struct columns *columns, enum kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < columns->count; i++)
        count += is_feature_of(&columns->each[i], kind);
    return count;
}

static void name_features(const struct columns *columns, enum kind kind, const char *title,
                          FILE *out)
{
    size_t count = count_features(columns, kind), named = 0;
    if (count > 0)
        fprintf(out, ", %s %s (", COUNT(count), title);
    for (size_t i = 0; i < columns->count && named < COLUMNS_NAMED; i++) {
        if (!is_feature_of(&columns->each[i], kind))
            continue;
        show_text(out, columns->each[i].name);
        fputs(++named == count ? ")" : named == COLUMNS_NAMED ? ", ...)" : ", ", out);
    }
}

/* Those that were chosen for some column, and are not the usual ones. */
static unsigned chosen_notations(const struct columns *columns)
{
    unsigned chosen = 0;
    for (const struct column *column = columns->each; column < columns->each + columns->count;
         column++) {
        unsigned order = column->notations & BY_ORDER;
        if (is_feature_of(column, KIND_DATE) && order != BY_ORDER &&
            !(column->notations & BY_CLOCK))
            chosen |= order;
        if (column->role != ROLE_IGNORED && !(column->notations & BY_POINT) && !column->is_wordy)
            chosen |= BY_COMMA;
    }
    return chosen;
}

void samples_describe_format(const struct samples *samples, FILE *out)
{
    const struct columns *columns = &samples->columns;
    size_t nameless = 0;
    fprintf(out, "Read as %s", samples->source->description);
    for (unsigned chosen = chosen_notations(columns), left = chosen; left; left &= left - 1)
        fprintf(out, "%s %s", left == chosen ? ", with" : " and", notation_name(left));
    for (size_t i = 0; i < columns->count; i++)
        nameless += columns->each[i].name.size == 0 && columns->each[i].role == ROLE_IGNORED;
    if (nameless > 0)
        fprintf(out, "; left out %s column%s without a name", COUNT(nameless), PLURAL(nameless));
    fputs(".\n", out);
}

void samples_describe(const struct samples *samples, FILE *out)
{
    const struct columns *columns = &samples->columns;
    if (samples->source->file)
        samples_describe_format(samples, out);
    fprintf(out, "Features: %s%s numeric",
            columns->slots && columns->count == COLUMNS_REMEMBERED ? "at least " : "",
            COUNT(count_features(columns, KIND_NUMBER)));
    name_features(columns, KIND_WORD, "categorical", out);
    name_features(columns, KIND_DATE, "date or time", out);
    fputs(".\n", out);
}

/* For words that will hardly come twice. */
static bool warn_of_categories(const struct column *column, struct error *warning)
{
    uint64_t half = column->cells[KIND_WORD] / 2;
    if (!is_feature_of(column, KIND_WORD) ||
        (column->with_units <= half && column->with_many_digits <= half))
        return false;
    error_set(warning, ERROR_BAD_FEATURE, "%s holds text such as %s, so each is a category; %s",
              QUOTE(column->name), column->first_word.string,
              column->with_units > half
                  ? "if they are numbers, write them without the unit"
                  : "write a date like 2024-01-31 17:05, and leave out an id with --ignore");
    return true;
}

static bool warn_of_mixture(const struct column *column, struct error *warning)
{
    const uint64_t *cells = column->cells;
    uint64_t count = column->strays > 0 ? column->strays : cells[KIND_WORD];
    if (count == 0 || cells[KIND_NUMBER] + cells[KIND_DATE] == 0)
        return false;
    error_set(
        warning, ERROR_BAD_FEATURE, "%s is text among the %s of %s, which has %s such cell%s%s",
        column->first_word.string, cells[KIND_DATE] > cells[KIND_NUMBER] ? "dates" : "numbers",
        QUOTE(column->name), COUNT(count), PLURAL(count),
        column->strays > 0 ? ", taken as missing" : "; if it marks a gap, say so with --missing");
    return true;
}

void samples_warn(const struct samples *samples)
{
    for (size_t i = 0, named = 0; i < samples->columns.count && named < COLUMNS_NAMED; i++) {
        const struct column *column = &samples->columns.each[i];
        struct error warning;
        if (column->role == ROLE_IGNORED ||
            !(warn_of_categories(column, &warning) || warn_of_mixture(column, &warning)))
            continue;
        source_locate(samples->source, column->first_word_line, &warning);
        complain("%s", warning.message);
        named++;
    }
}
