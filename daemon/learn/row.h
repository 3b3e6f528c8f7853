/* A row as the learners see it: numbers in a model's feature slots. */
#pragma once

#include <stdint.h>

/* Arrays that go with a row are padded to a multiple of this, the widest vector of floats. */
enum { ROW_PADDING = 16 };

/* Padding and features that the model does not know have the value NaN, like missing ones, and
 * the spare slot one past the model's last, which every table of features allocates. */
struct row {
    uint32_t count;
    uint32_t strangers;    /* how many features the model does not know */
    uint32_t history;      /* how many at the end are earlier labels */
    const uint32_t *slots; /* NULL if they are 0, 1, 2, ... */
    double *values;
};

static inline uint32_t row_slot(const struct row *row, uint32_t i)
{
    return row->slots ? row->slots[i] : i;
}
