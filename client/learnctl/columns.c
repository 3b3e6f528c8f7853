#include "client/learnctl/columns.h"

#include "client/learnctl/cell.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <stdlib.h>

/* Leaves room in a message for the file's name. */
enum { LISTING_BYTES = 320 };

static bool has_column(const struct record *header, const char *name)
{
    for (size_t i = 0; i < header->count; i++)
        if (text_is(header->cells[i], name))
            return true;
    return false;
}

/* Numbers can be names, if they count the columns or stand beside a target that is a word. */
static bool is_data(const struct record *header, const char *target)
{
    size_t numbers = 0;
    double number, first = 0;
    bool counting = true;
    if (target && has_column(header, target) &&
        cell_read(text_of(target)).type == MSGPACK_OBJECT_STR)
        return false;
    for (size_t i = 0; i < header->count; i++) {
        msgpack_object value = cell_read(header->cells[i]);
        if (!value_number(&value, &number))
            continue;
        first = numbers == 0 ? number : first;
        counting &= (first == 0 || first == 1) && number == first + (double)numbers;
        numbers++;
    }
    return 2 * numbers >= header->count && !counting;
}

static bool no_such_column(const struct record *header, const char *flag, const char *name,
                           struct error *error)
{
    error_set(error, ERROR_BAD_REQUEST, "%s %s is not among the columns:", flag,
              QUOTE(text_of(name)));
    size_t listed = 0;
    while (listed < header->count && strlen(error->message) < LISTING_BYTES)
        error_list(error, QUOTE(header->cells[listed++]));
    if (listed < header->count)
        error_list(error, "...");
    return false;
}

static bool give_role(struct column *columns, const struct record *header, const char *name,
                      enum role role, struct error *error)
{
    if (!has_column(header, name))
        return no_such_column(header, role == ROLE_TARGET ? "--target" : "--ignore", name, error);
    for (size_t i = 0; i < header->count; i++) {
        if (!text_is(columns[i].name, name))
            continue;
        if (role == ROLE_TARGET && columns[i].role == ROLE_IGNORED)
            return FAIL(error, ERROR_BAD_REQUEST, "%s cannot be both the target and ignored",
                        QUOTE(columns[i].name));
        columns[i].role = role;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

static bool check_distinct(const struct column *columns, size_t count, struct error *error)
{
    struct text *names = needed(calloc(count + 1, sizeof *names));
    size_t used = 0;
    bool distinct = true;
    for (size_t i = 0; i < count; i++)
        if (columns[i].role != ROLE_IGNORED)
            names[used++] = columns[i].name;
    qsort(names, used, sizeof *names, compare_names);
    for (size_t i = 1; i < used && distinct; i++)
        if (text_equal(names[i - 1], names[i]))
            distinct = FAIL(error, ERROR_BAD_REQUEST, "two columns are named %s", QUOTE(names[i]));
    free(names);
    return distinct;
}

static bool check_names(const struct column *columns, size_t count, struct error *error)
{
    size_t features = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].role != ROLE_FEATURE)
            continue;
        if (columns[i].name.size == 0)
            return FAIL(error, ERROR_BAD_REQUEST,
                        "column %zu has no name; give it one, or leave it out with --ignore ''",
                        i + 1);
        if (columns[i].name.size > LIMIT_NAME_BYTES)
            return FAIL(error, ERROR_LIMIT_EXCEEDED,
                        "the name of column %zu is longer than %d bytes", i + 1, LIMIT_NAME_BYTES);
        features++;
    }
    return features > 0 || FAIL(error, ERROR_BAD_REQUEST, "no column is left to be a feature");
}

bool columns_assign(struct column *columns, const struct source *source,
                    const struct invocation *given, struct error *error)
{
    const struct record *header = &source->header;
    if (source->file && is_data(header, given->target))
        return FAIL(
            error, ERROR_BAD_REQUEST,
            "this looks like data; the file must start with a header that names its columns");
    for (size_t i = 0; i < header->count; i++)
        columns[i] = (struct column){.name = header->cells[i]};
    for (size_t i = 0; i < given->ignored.count; i++)
        if (!give_role(columns, header, given->ignored.each[i], ROLE_IGNORED, error))
            return false;
    if (given->target && !give_role(columns, header, given->target, ROLE_TARGET, error))
        return false;
    return check_names(columns, header->count, error) &&
           check_distinct(columns, header->count, error);
}
