/* An INI file, as headings and entries. No error quotes a line, since one may hold a secret. */
#pragma once

#include "proto/errors.h"

struct ini_file {
    const char *path, *source; /* by which it is named, and from which it is read */
    unsigned line; /* an error is laid to this one; a handler may set it back to another */
    void *context;
    bool (*on_heading)(struct ini_file *file, const char *kind, const char *name,
                       struct error *error); /* [kind name] */
    bool (*on_entry)(struct ini_file *file, const char *key, const char *value,
                     struct error *error);
    bool (*on_section_end)(struct ini_file *file, struct error *error);
};

bool ini_file_read(struct ini_file *file, struct error *error);
