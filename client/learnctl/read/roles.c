#include "client/learnctl/read/roles.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"
#include "proto/limits.h"

#include <stdlib.h>

/* Leaves room in a message for the file's name. */
enum { LISTING_BYTES = 320 };

static bool is_within(const struct columns *columns, struct text name, const char *ignored)
{
    return text_take(&name, ignored) &&
           (name.size == 0 || (columns->slots && name.bytes[0] == '.'));
}

enum role roles_of_name(const struct columns *columns, struct text name)
{
    if (columns->target && text_is(name, columns->target))
        return ROLE_TARGET;
    for (size_t i = 0; i < columns->ignored.count; i++)
        if (is_within(columns, name, columns->ignored.each[i]))
            return ROLE_IGNORED;
    return name.size > 0 ? ROLE_FEATURE : ROLE_IGNORED;
}

static bool list_columns(const struct columns *columns, struct error *error)
{
    size_t listed = 0;
    while (listed < columns->count && strlen(error->message) < LISTING_BYTES)
        error_list(error, QUOTE(columns->each[listed++].name));
    if (listed < columns->count)
        error_list(error, "...");
    return false;
}

/* Where records name their own fields, a later one may yet have it. */
static bool miss(const struct columns *columns, const struct source *source, const char *flag,
                 const char *name, struct error *error)
{
    msgpack_object number;
    if (source->format == FORMAT_LIBSVM && cell_read_number(text_of(name), &number))
        return true;
    if (columns->slots && (!columns->are_all_known || columns->count == 0)) {
        complain("%s %s is not in the first rows", flag, QUOTE(text_of(name)));
        return true;
    }
    bool is_index = source->file && !columns->slots && cell_read_number(text_of(name), &number);
    error_set(error, ERROR_BAD_REQUEST, "%s %s is not among the columns%s:", flag,
              QUOTE(text_of(name)),
              source->lacks_header ? " (the first row looks like data; if not, give --header)"
              : is_index           ? " (if the first row is data, give --no-header)"
              : columns->count == 1 && source->file ? " (if there are more, give --separator)"
                                                    : "");
    return list_columns(columns, error);
}

/* The one of that name, or else the only one that is named alike. */
static struct column *find(const struct columns *columns, const char *name, bool or_nested)
{
    struct column *alike = NULL;
    size_t alikes = 0;
    for (struct column *column = columns->each; column < columns->each + columns->count; column++) {
        if (or_nested ? is_within(columns, column->name, name) : text_is(column->name, name))
            return column;
        if (cell_is_alike(column->name, text_trim(text_of(name))) && alikes++ == 0)
            alike = column;
    }
    return alikes == 1 ? alike : NULL;
}

static bool settle_target(struct columns *columns, const struct source *source, struct error *error)
{
    struct column *column = find(columns, columns->target, false);
    if (!column)
        return columns->target == source->target ||
               miss(columns, source, "--target", columns->target, error);
    columns->target = column->name.bytes;
    column->role = ROLE_TARGET;
    return true;
}

static bool settle_ignored(struct columns *columns, const struct source *source, const char *name,
                           struct error *error)
{
    struct column *column = find(columns, name, true);
    if (!column)
        return miss(columns, source, "--ignore", name, error);
    if (column->role != ROLE_TARGET)
        column->role = ROLE_IGNORED;
    return column->role == ROLE_IGNORED || !cell_is_alike(column->name, text_of(name)) ||
           FAIL(error, ERROR_BAD_REQUEST, "%s cannot be both the target and ignored",
                QUOTE(column->name));
}

static int compare_names(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

static bool check_distinct(const struct columns *columns, struct error *error)
{
    struct text *names = needed(calloc(columns->count + 1, sizeof *names));
    size_t used = 0;
    bool distinct = true;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->each[i].role != ROLE_IGNORED)
            names[used++] = columns->each[i].name;
    qsort(names, used, sizeof *names, compare_names);
    for (size_t i = 1; i < used && distinct; i++)
        if (text_equal(names[i - 1], names[i]))
            distinct = FAIL(error, ERROR_BAD_REQUEST, "two columns are named %s", QUOTE(names[i]));
    free(names);
    return distinct;
}

static bool check_header(const struct columns *columns, struct error *error)
{
    size_t features = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->each[i].role != ROLE_FEATURE)
            continue;
        if (columns->each[i].name.size > LIMIT_NAME_BYTES)
            return FAIL(error, ERROR_LIMIT_EXCEEDED,
                        "the name of column %zu is longer than %d bytes", i + 1, LIMIT_NAME_BYTES);
        features++;
    }
    return features > 0 ? check_distinct(columns, error)
                        : FAIL(error, ERROR_BAD_REQUEST, "no column is left to be a feature");
}

bool roles_settle(struct columns *columns, const struct source *source, bool needs_target,
                  struct error *error)
{
    if (needs_target && !columns->target) {
        error_set(error, ERROR_BAD_OPTION, "--target must say which column holds the label:");
        return list_columns(columns, error);
    }
    if (columns->target && !settle_target(columns, source, error))
        return false;
    for (size_t i = 0; i < columns->ignored.count; i++)
        if (!settle_ignored(columns, source, columns->ignored.each[i], error))
            return false;
    return columns->slots || check_header(columns, error);
}
