/* Every rule learning the same rows, inside this process, with the daemon's own code. That code's
 * headers stay out of this one, since they too have a `struct sample`. */
#pragma once

#include "client/learnctl/score.h"
#include "proto/errors.h"

/* The last two are the default again: told the latest labels, and learning the logarithm. */
enum {
    ENTRANT_DEFAULT,
    ENTRANT_LINEAR,
    ENTRANT_KACZMARZ,
    ENTRANT_BREGMAN,
    ENTRANT_HISTORY,
    ENTRANT_LOG,
    ENTRANTS
};

struct trial;

/* NULL if there is no such task. */
struct trial *trial_new(const char *task, bool sparse, struct error *error);
void trial_free(struct trial *trial);

/* Fails if the default refuses the row. */
bool trial_learn(struct trial *trial, const msgpack_object *x, msgpack_object y,
                 struct error *error);

/* Its title is the option that `create` takes for that entrant, or "default". It lasts as long as
 * the trial. The last entrant has one only if the default suggests it. */
struct scorecard trial_scorecard(struct trial *trial, size_t entrant);

/* Whether the labels have only risen or only fallen, or have come one class after another. */
bool trial_labels_are_sorted(const struct trial *trial);

/* The features that an entrant relies on most, first to last, as [{feature, share}]. */
json_t *trial_influences(struct trial *trial, size_t entrant, size_t most);
