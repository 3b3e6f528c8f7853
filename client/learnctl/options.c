#include "client/learnctl/options.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/pairs.h"
#include "client/learnctl/show.h"
#include "daemon/learn/recipe.h"

void options_print(const msgpack_object *options)
{
    msgpack_object_map entries = reply_entries(options);
    fputs("Options:", stdout);
    for (uint32_t i = 0; i < entries.size; i++) {
        if (entries.ptr[i].val.type == MSGPACK_OBJECT_NIL)
            continue;
        putchar(' ');
        show_value(stdout, &entries.ptr[i].key);
        putchar('=');
        show_value(stdout, &entries.ptr[i].val);
    }
    putchar('\n');
}

/* Commas make a list. */
static void pack_option(struct buffer *out, struct text value)
{
    size_t count = 1 + text_count(value, ',');
    if (count > 1)
        pack_array(out, count);
    for (const char *next = value.bytes; count > 0; count--) {
        size_t size = strcspn(next, ",");
        struct text item = text_trim((struct text){next, size});
        msgpack_object typed = cell_read(item);
        if (typed.type == MSGPACK_OBJECT_NIL) /* the daemon would take it for absent */
            typed = value_of_text(item);
        pack_value(out, &typed);
        next += size + 1;
    }
}

void options_begin_request(struct session *session)
{
    struct words options = session->given->operands;
    struct buffer *out = session_begin(session, session->given->command->name, options.count);
    for (size_t i = 0; i < options.count; i++) {
        struct pair option = pair_split(options.each[i]);
        pack_text(out, option.name);
        if (option.value.size == 0 && session->given->command->run == command_set)
            pack_nil(out);
        else if (text_is(option.name, "start_from") || recipe_takes_text(option.name))
            pack_string(out, strchr(options.each[i], '=') + 1);
        else
            pack_option(out, option.value);
    }
}
