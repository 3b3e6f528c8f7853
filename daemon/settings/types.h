/* The kinds of value that settings have, and how each is read and shown. */
#pragma once

#include "proto/errors.h"

#include <stddef.h>

struct setting_type {
    const char *placeholder;
    bool (*parse)(void *field, const char *value, struct error *error);
    void (*print)(const char *name, const void *field); /* as lines of the file */
    bool (*is_path)(const char *value);                 /* NULL if it never is */
    size_t list_size; /* of its field, if it may be repeated; else 0 */
};

extern const struct setting_type type_folder, type_file, type_endpoints, type_networks, type_target,
    type_level, type_count, type_size, type_duration, type_switch;

/* For a field that is a string, and is not set if that is empty. */
void setting_print_text(const char *name, const void *field);
