#include "client/learnctl/sequel.h"

#include "client/learnctl/dialect.h"
#include "client/learnctl/show.h"

#include <ctype.h>

enum { NAME_SIZE = 32 };

/* The file's, as far as it is plain. */
static void name_model(const char *path, char name[NAME_SIZE])
{
    const char *base = basename(path);
    int size = 0;
    while (isalnum((unsigned char)base[size]) ||
           (size > 0 && (base[size] == '-' || base[size] == '_')))
        size++;
    snprintf(name, NAME_SIZE, "%.*s", size ? size : NAME_SIZE, size ? base : "mine");
}

static void print_flag(enum flag flag, const char *value)
{
    if (!value)
        return;
    printf(" --%s", flag_texts[flag].name);
    show_argument(text_of(value));
}

static void print_flags(const struct invocation *given)
{
    print_flag(FLAG_TARGET, given->target);
    print_flag(FLAG_TASK, given->task);
    for (size_t i = 0; i < given->ignored.count; i++)
        print_flag(FLAG_IGNORE, given->ignored.each[i]);
    for (size_t i = 0; i < given->missing.count; i++)
        print_flag(FLAG_MISSING, given->missing.each[i]);
    dialect_print_flags(given);
}

/* To `learn`, a bare name might look like a flag, or like NAME=VALUE. */
static void print_path(const char *path)
{
    bool misleading = path[0] != '/' && ((path[0] == '-' && path[1]) || strchr(path, '='));
    struct buffer shown = {0};
    buffer_append(&shown, "./", misleading ? 2 : 0);
    buffer_append(&shown, path, strlen(path));
    show_argument(buffer_text(&shown));
    buffer_free(&shown);
}

void sequel_print(const struct invocation *given, bool classifies, bool sparse, const char *option)
{
    char model[NAME_SIZE];
    name_model(given->operands.each[0], model);
    if (option)
        printf("  learnctl create %s task=%s %s%s\n", model, classifies ? "classify" : "regress",
               option, sparse ? " sparse=true" : "");
    printf("  learnctl learn %s", model);
    print_path(given->operands.each[0]);
    print_flags(given);
    putchar('\n');
}
