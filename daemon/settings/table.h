/* Every setting, once. The file, the flags and --help all come from this table. */
#pragma once

#include "daemon/settings/settings.h"
#include "daemon/settings/types.h"

struct setting {
    const char *name;
    const struct setting_type *type;
    size_t offset; /* of its field in struct settings */
    const char *help;
};

enum { SETTING_COUNT = 26 };
extern const struct setting setting_table[SETTING_COUNT];

const struct setting *setting_find(const char *name);
bool setting_apply(const struct setting *setting, struct settings *settings, const char *value,
                   struct error *error);

/* Empties a list, and leaves any other setting alone. */
void setting_clear(const struct setting *setting, struct settings *settings);

struct flag_name {
    char string[32];
};

/* Its name, with dashes for underscores. */
struct flag_name setting_flag(const struct setting *setting);

/* Prints those in force, as the file would give them, and the headings of the models. */
void settings_print(const struct settings *settings);
