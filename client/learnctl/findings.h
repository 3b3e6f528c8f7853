/* What a trial has shown: which rule to use, whether it is any good, and what to type next. */
#pragma once

#include "client/learnctl/invocation.h"
#include "client/learnctl/trial.h"

struct findings {
    struct scorecard cards[ENTRANTS];
    size_t count;       /* of those */
    size_t best;        /* of the rules themselves */
    size_t advised;     /* that one, or the default with history or the logarithm */
    json_t *influences; /* on the best */
    bool sorted, giveaway;
};

struct findings findings_draw(struct trial *trial);
void findings_free(struct findings *findings);

void findings_print(const struct findings *findings, const struct invocation *given, bool sparse);
json_t *findings_json(const struct findings *findings);
