/* When memory runs out, a row is learnt wholly or not at all. */
#include "tests/unit/support/check.h"
#include "tests/unit/support/kinds.h"

#include <limits.h>

enum { STEPS = 90, BUDGET = 70, PLENTY = INT_MAX };

/* How many more allocations succeed. The linker sends them all through here. */
static int allowance = PLENTY;

#define RATION(name, parameters, arguments)                    \
    void *real_##name parameters __asm__("__real_" #name);     \
    void *rationed_##name parameters __asm__("__wrap_" #name); \
    void *rationed_##name parameters                           \
    {                                                          \
        return allowance-- > 0 ? real_##name arguments : NULL; \
    }

RATION(malloc, (size_t size), (size))
RATION(calloc, (size_t count, size_t size), (count, size))
RATION(realloc, (void *block, size_t size), (block, size))
RATION(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

static bool learns_with(int allocations, struct pupil pupil, struct example example)
{
    struct error error;
    allowance = allocations;
    bool learnt = pupil_try_learn(pupil, example, &error);
    allowance = PLENTY;
    assert_that(learnt || error.code == ERROR_OUT_OF_MEMORY);
    return learnt;
}

/* Each row is offered with ever more allocations, until it is taken. */
static void check_starved(const struct kind *kind, struct stream *stream)
{
    struct pupil fed = kind_pupil(kind, stream, BUDGET, BEST_TARGET);
    struct pupil starved = kind_pupil(kind, stream, BUDGET, BEST_TARGET);
    int refusals = 0;
    for (int step = 0; step < STEPS; step++) {
        struct example example = stream_next(stream);
        struct buffer before = pupil_save(fed);
        assert_that(pupil_saves_as(starved, &before));
        for (int allocations = 0; !learns_with(allocations, starved, example); allocations++) {
            assert_that(pupil_saves_as(starved, &before));
            refusals++;
        }
        buffer_free(&before);
        pupil_learn(fed, example);
    }
    assert_at_least(refusals, 1);
    pupil_free(fed);
    pupil_free(starved);
}

TEST(a_row_is_learnt_wholly_or_not_at_all)
{
    kinds_each(20, check_starved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_learnt_wholly_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
