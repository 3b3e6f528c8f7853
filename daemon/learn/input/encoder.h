/* Gives each feature, and each value of a categorical feature, a numbered slot. */
#pragma once

#include "daemon/learn/input/sample.h"
#include "daemon/learn/input/slots.h"
#include "daemon/learn/workspace.h"
#include "proto/errors.h"

struct encoder {
    struct names names;
    struct grid categories; /* one row: how many values each slot's feature has, if any has one */
    uint32_t widest_row;
    uint32_t history; /* how many earlier labels end each row */
    bool history_of_classes;
    uint32_t positional; /* this many leading slots are named 0, 1, 2, ... */
    uint64_t overflow;   /* values left out because their feature found no slot */
};

/* Fills `sample->row` and changes nothing. A row that passes is good to admit. */
bool encoder_read(struct encoder *encoder, struct sample *sample, struct workspace *work,
                  struct error *error);

/* For a row that was read: takes all the memory that admitting it needs. */
bool encoder_reserve(struct encoder *encoder, const struct sample *sample, uint32_t room);

/* Then reads the row again, giving its strangers slots while there are fewer than `room`. */
bool encoder_admit(struct encoder *encoder, struct sample *sample, uint32_t room,
                   struct workspace *work, struct error *error);

/* Whether the columns of a packed batch are good, whatever its values. */
bool encoder_check_columns(struct encoder *encoder, const msgpack_object *columns,
                           struct workspace *work, struct error *error);

/* For a row that was read: packs the first few names of features that have no slot, and returns
 * how many it packed. */
uint32_t encoder_pack_unknown(const struct encoder *encoder, const struct sample *sample,
                              struct buffer *out);

/* Whether this slot's feature has slots for categories. */
bool encoder_has_categories(const struct encoder *encoder, uint32_t slot);

/* Whether the feature of this name has had a date or a time of day. */
bool encoder_is_date(const struct encoder *encoder, struct text name);

void encoder_archive(struct encoder *encoder, struct archive *archive);
void encoder_free(struct encoder *encoder);
