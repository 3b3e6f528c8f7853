/* A second model that shadows the first: it learns the same samples and serves no prediction.
 *
 * It is part of the model that it challenges, so the two share one order of calls and one
 * checkpoint, and neither can be ahead after a crash. */
#pragma once

#include "daemon/learn/model.h"

/* Sums over samples that both predicted, of squared errors or of mistakes. */
struct bout {
    double count, champion, challenger;
    double squared_differences;
};

struct challenge {
    struct model *challenger;
    bool starved; /* see challenge_was_starved */
    struct {
        struct bout older, previous, current;
        uint64_t refused; /* samples that only the champion could learn */
    } state;
};

enum verdict { VERDICT_OPEN, VERDICT_BETTER, VERDICT_WORSE };

/* Replaces any earlier challenge, and on success owns `challenger`. It will learn the rows that are
 * pending already, but is not compared on them. */
bool challenge_begin(struct model *champion, struct model *challenger, struct error *error);
void challenge_end(struct model *champion);

/* What a model's prediction cost, once it has learnt the sample. */
double challenge_loss(const struct model *model, const struct sample *sample,
                      const struct prediction *before);

/* Each follows the champion's own step on that sample. */
void challenge_learn(struct challenge *challenge, struct sample *sample, double champions_loss,
                     struct workspace *work);
void challenge_keep(struct model *champion, struct pending_row *row, const msgpack_object *x,
                    struct workspace *work);
void challenge_learn_late(struct model *champion, const struct pending_row *row,
                          const struct sample *sample, const struct prediction *served,
                          struct workspace *work);

/* Whether, since this was last asked, its challenger has missed a step for want of memory. A replay
 * would not repeat that. */
bool challenge_was_starved(struct model *champion);

struct bout challenge_overall(const struct challenge *challenge);
struct bout challenge_recent(const struct challenge *challenge);

/* For one that was loaded. */
bool challenge_is_sound(const struct model *champion);

/* Of the challenger, by the recent samples. It stays open while chance could explain the gap. */
enum verdict challenge_verdict(const struct challenge *challenge);
