/* One option of a model: how a value of its type is read, compared and written. */
#pragma once

#include "daemon/learn/options.h"

struct option {
    const char *name;
    size_t offset, size; /* of its field */
    enum {
        OPTION_CHOICE,
        OPTION_KERNELS,
        OPTION_FLAG,
        OPTION_COUNT,
        OPTION_NUMBER,
        OPTION_QUANTILES,
        OPTION_NAME,
        OPTION_NAMES,
        OPTION_LABEL
    } type;
    int scope; /* for its table to interpret */
    double low, high;
    const char *const *choices;
};

/* Where the texts of options are kept. */
struct option_room {
    size_t used;
    char bytes[LIMIT_OPTION_TEXT_BYTES];
};

/* In each of these, `owner` is the struct that has the option's field. */
bool option_parse(const struct option *option, const msgpack_object *value, void *owner,
                  struct option_room *room, struct error *error);
bool option_same(const struct option *option, const void *owner, const void *other);

/* False for a number that is NaN, and for an empty text. */
bool option_has_value(const struct option *option, const void *owner);

/* Its name, and then its value. */
void option_pack(const struct option *option, const void *owner, struct buffer *out);

/* The text that its value points to, or NULL if it is of another type. */
struct text *option_text(const struct option *option, const void *owner);
