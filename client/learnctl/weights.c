/* learnctl weights: a row for each feature, and from three classes on, a column for each class. */
#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"

enum { NUMBER_WIDTH = 12 };

static void print_cell(const msgpack_object *value, const msgpack_object *heading)
{
    int width = wider(NUMBER_WIDTH, show_value(NULL, heading));
    printf("  %*s", wider(width - show_value(NULL, value), 0), "");
    show_value(stdout, value);
}

static void print_row(msgpack_object name, int name_width, const msgpack_object *weight,
                      bool is_header)
{
    msgpack_object heading = value_of_text(text_of("weight"));
    msgpack_object_map by_class = reply_entries(weight);
    show_padded(&name, name_width);
    if (by_class.size == 0)
        print_cell(is_header ? &heading : weight, &heading);
    for (uint32_t i = 0; i < by_class.size; i++)
        print_cell(is_header ? &by_class.ptr[i].key : &by_class.ptr[i].val, &by_class.ptr[i].key);
    putchar('\n');
}

static void print_weights(const struct invocation *given, const msgpack_object *result)
{
    msgpack_object_map weights = reply_entries(value_find(result, "weights"));
    msgpack_object bias = reply_value(result, "bias");
    const msgpack_object *class = value_find(result, "class");
    int width = (int)strlen("feature");
    (void)given;
    for (uint32_t i = 0; i < weights.size; i++)
        width = wider(width, show_value(NULL, &weights.ptr[i].key));
    print_row(value_of_text(text_of("feature")), width, &bias, true);
    for (uint32_t i = 0; i < weights.size; i++)
        print_row(weights.ptr[i].key, width, &weights.ptr[i].val, false);
    print_row(value_of_text(text_of("(bias)")), width, &bias, false);
    if (class)
        printf("\nA positive sum speaks for class %s.\n", DESCRIBE(class));
}

bool command_weights(struct session *session)
{
    session_begin(session, "weights", 0);
    return session_show(session, print_weights);
}
