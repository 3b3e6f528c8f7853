/* A uniform sample of labelled rows, and a new model that has learnt them in random order.
 *
 * A model that follows a stream leans on its latest rows. One that is to be frozen must not. */
#pragma once

#include "daemon/learn/model.h"

/* It starts as zero. */
struct specimens {
    struct buffer packed; /* each as the array [row, label] */
    struct {
        uint64_t random;
        uint32_t count, halvings;
    } state;
};

/* False if memory ran out. */
bool specimens_offer(struct specimens *specimens, const msgpack_object *row, double label);

/* NULL if memory ran out. */
struct model *specimens_teach(const struct specimens *specimens, const struct options *options,
                              struct workspace *work);

void specimens_archive(struct specimens *specimens, struct archive *archive);

/* Leaves it as new. */
void specimens_free(struct specimens *specimens);
