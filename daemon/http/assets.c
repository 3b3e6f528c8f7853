/* The assembler reads the files and lays out their table, since only it knows their sizes. */
#include "daemon/http/assets.h"

#define ASSET(path, type, file) \
    ".pushsection .rodata\n"    \
    "1: .asciz \"" path "\"\n"  \
    "2: .asciz \"" type "\"\n"  \
    "3: .incbin \"" file "\"\n" \
    "4: .popsection\n"          \
    ".dc.a 1b, 2b, 3b, 4b - 3b\n"

_Static_assert(sizeof(struct asset) == 4 * sizeof(void *), "as ASSET lays it out");

#define FOLDER "daemon/http/dashboard/"
#define JAVASCRIPT "text/javascript; charset=utf-8"
#define MODULE(name) ASSET("/" name, JAVASCRIPT, FOLDER name)

extern const struct asset built_in_assets[];

/* clang-format off */
__asm__(".pushsection .data.rel.ro, \"aw\"\n"
        ".balign 8\n"
        "built_in_assets:\n"
        ASSET("/", "text/html; charset=utf-8", FOLDER "index.html")
        ASSET("/icon.svg", "image/svg+xml", FOLDER "icon.svg")
        ASSET("/style.css", "text/css; charset=utf-8", FOLDER "style.css")
        MODULE("api.js")
        MODULE("dom.js")
        MODULE("errors.js")
        MODULE("facts.js")
        MODULE("form.js")
        MODULE("list.js")
        MODULE("live.js")
        MODULE("main.js")
        MODULE("model.js")
        MODULE("outcomes.js")
        MODULE("plot.js")
        MODULE("sign-in.js")
        MODULE("words.js")
        ASSET("/chart.min.js", JAVASCRIPT, "/usr/share/javascript/chart.js/chart.min.js")
        ".dc.a 0, 0, 0, 0\n"
        ".popsection\n");
/* clang-format on */

const struct asset *asset_find(const char *path)
{
    for (const struct asset *asset = built_in_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}
