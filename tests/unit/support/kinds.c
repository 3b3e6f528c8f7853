#include "tests/unit/support/kinds.h"

#include "tests/unit/support/check.h"

#include <stdio.h>

static const struct kind kinds[] = {
    {"kernel=linear", IN_DOUBLES, false},
    {"kernel=linear sparse=true penalty=0.01", IN_DOUBLES, false},
    {"kernel=linear step=0.002 step_decay=0.3 penalty=0.5 penalty_decay=0.2", IN_DOUBLES, false},
    {"rule=kaczmarz", IN_DOUBLES, false},
    {"rule=kaczmarz replay=3", IN_DOUBLES, true},
    {"rule=kaczmarz step=0.5 replay=2 scale=false bias=false", IN_DOUBLES, true},
    {"rule=bregman", IN_DOUBLES, false},
    {"rule=bregman sparse=true threshold=0.05", IN_DOUBLES, false},
    {"rule=bregman step=0.002 threshold=0.005", IN_DOUBLES, false},
    {"kernel=gaussian", IN_FLOATS, true},
    {"kernel=gaussian step=0.3 penalty=0.05", IN_FLOATS, true},
    {"kernel=laplace penalty=0.01", IN_FLOATS, true},
    {"kernel=polynomial", IN_FLOATS, true},
    {"kernel=exponential width=30", IN_FLOATS, true},
    {"kernel=spline width=30", IN_FLOATS, true},
    {"kernel=additive sparse=true", IN_FLOATS, true},
    {"kernel=gaussian+linear", IN_FLOATS, true},
    {"kernel=learnt", IN_ROUGH_FLOATS, true},
    {"kernel=learnt sparse=true", IN_ROUGH_FLOATS, true},
    {"kernel=learnt step=0.3", IN_ROUGH_FLOATS, true},
};

void kinds_each(uint32_t width, void (*check)(const struct kind *kind, struct stream *stream))
{
    uint64_t seed = width * UINT64_C(1000);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint32_t classes = 0; classes <= 4; classes += 2)
            for (enum layout layout = 0; layout < LAYOUTS; layout++)
                check(&kinds[kind], &(struct stream){.chance = chance_seeded(seed++),
                                                     .width = width,
                                                     .classes = classes,
                                                     .layout = layout,
                                                     .weighted = layout != LAYOUT_PACKED,
                                                     .raw = true});
}

struct pupil kind_pupil(const struct kind *kind, const struct stream *stream, uint32_t budget,
                        size_t target)
{
    char limit[32] = "";
    if (kind->has_budget)
        snprintf(limit, sizeof limit, "budget=%u", budget);
    struct pupil pupil =
        pupil_new(target, "task=%s %s %s", stream_task(stream), kind->options, limit);
    check_case("%s %s, %u classes, width %u, layout %d, target %zu", kind->options, limit,
               stream->classes, stream->width, stream->layout, target);
    return pupil;
}
