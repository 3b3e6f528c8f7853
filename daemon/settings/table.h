/* Every setting, once. The file, the flags and --help all come from this table. */
#pragma once

#include "daemon/settings/settings.h"

struct setting {
    const char *name;
    const struct setting_type *type;
    size_t offset, size; /* of its field in struct settings */
    const char *help;
};

struct setting_type {
    const char *placeholder;
    bool (*parse)(void *field, const char *value, struct error *error);
    bool (*is_path)(const char *value); /* NULL if it never is */
    bool repeats;
};

enum { SETTING_COUNT = 12 };
extern const struct setting setting_table[SETTING_COUNT];

const struct setting *setting_find(const char *name);
bool setting_apply(const struct setting *setting, struct settings *settings, const char *value,
                   struct error *error);
void setting_clear(const struct setting *setting, struct settings *settings);

struct flag_name {
    char string[32];
};

/* Its name, with dashes for underscores. */
struct flag_name setting_flag(const struct setting *setting);
