/* Makes a seed for the import target. Reads a map of options and then a script from stdin, and
 * exports the model that they build to stdout. */
#include "daemon/learn/export.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/script.h"

#include <stdio.h>

int main(void)
{
    static char input[1 << 20];
    struct script script = script_open((struct text){input, fread(input, 1, sizeof input, stdin)});
    msgpack_object map;
    struct recipe recipe;
    struct error error;
    REQUIRE(script_next_value(&script, &map) && recipe_parse(&recipe, &map, &error));
    struct model *model = model_new(&recipe.options, &recipe.wiring);
    REQUIRE(model);
    script_play(&script, model, script_workspace(0));
    REQUIRE(script.rest.size == 0);

    struct buffer saved = {0};
    REQUIRE(export_save(model, &saved));
    REQUIRE(fwrite(saved.bytes, saved.size, 1, stdout) == 1);
    buffer_free(&saved);
    model_free(model);
    script_close(&script);
    return 0;
}
