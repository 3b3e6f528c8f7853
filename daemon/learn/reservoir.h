/* A bounded sample of past rows, drawn evenly or, if `weighted`, by their squared norms. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/row.h"

struct memory {
    struct row row; /* raw values: standardisation may change later */
    double label;   /* or the class's number */
    double weight, norm;
    double wander; /* how much of the label the level of that time explained */
};

struct reservoir {
    bool weighted;
    struct grid memories; /* one row of struct memory */
    struct grid totals;   /* one row: if `weighted`, the running sum of their norms */
    struct grid spare;    /* one row, for a copy that finds no other memory */
    uint32_t count;
    size_t values; /* in all the rows */
    uint64_t offered, random;
};

/* NULL if memory ran out. */
struct reservoir *reservoir_new(bool weighted);

/* Makes sure that the row can be kept, even once its strangers have slots. */
bool reservoir_reserve(struct reservoir *reservoir, const struct row *row, uint32_t budget);

/* Follows reservoir_reserve. Keeps a copy, or by chance does not. */
void reservoir_offer(struct reservoir *reservoir, const struct memory *memory, uint32_t budget);

/* `features` is how many the model has now. */
const struct memory *reservoir_get(struct reservoir *reservoir, uint32_t index, uint32_t features);

/* For one that is not empty. */
const struct memory *reservoir_draw(struct reservoir *reservoir, uint32_t features);

void reservoir_archive(struct reservoir *reservoir, uint32_t budget, uint32_t features,
                       struct archive *archive);
void reservoir_clear(struct reservoir *reservoir);
void reservoir_free(struct reservoir *reservoir);
