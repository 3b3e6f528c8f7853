/* Builds a declaration from a [model NAME] section. */
#pragma once

#include "daemon/settings/declaration.h"

struct model_section {
    struct declaration **all; /* which it joins, even if it turns out bad; the rest starts as 0 */
    struct declaration *declaration; /* NULL outside a section */
    struct {
        char key[32];
        unsigned line;
    } given[64];
};

bool model_section_begin(struct model_section *section, const char *name, unsigned line,
                         struct error *error);
bool model_section_set(struct model_section *section, const char *key, const char *value,
                       unsigned line, struct error *error);

/* Does nothing outside a section. After a failure of either, `*line` is the one at fault. */
bool model_section_end(struct model_section *section, unsigned *line, struct error *error);
bool model_sections_check_order(const struct declaration *all, unsigned *line, struct error *error);
