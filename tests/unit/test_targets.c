/* Every vector target against the portable one, through whole models. Runs are short, since
 * learning can magnify a difference in rounding. */
#include "tests/unit/support/check.h"
#include "tests/unit/support/kinds.h"

static const double tolerances[] = {
    [IN_DOUBLES] = 1e-9, [IN_FLOATS] = 1e-3, [IN_ROUGH_FLOATS] = 2e-2};

static size_t portable_target(void)
{
    return target_count() - 1;
}

static void assert_agree(const struct kind *kind, const struct stream *stream,
                         struct forecast actual, struct forecast expected)
{
    /* Numbers are compared on the scale of the labels' spread, not of their offset. */
    double tolerance = tolerances[kind->arithmetic];
    if (stream->classes == 0)
        assert_close((actual.value - RAW_LABEL_OFFSET) / RAW_LABEL_UNIT,
                     (expected.value - RAW_LABEL_OFFSET) / RAW_LABEL_UNIT, tolerance);
    for (uint32_t label = 0; label < stream->classes; label++)
        assert_near(actual.probabilities[label], expected.probabilities[label], tolerance);
}

static void learn_side_by_side(const struct kind *kind, struct stream *stream, struct pupil pupil,
                               struct pupil other, int steps)
{
    for (int step = 0; step < steps; step++) {
        struct example example = stream_next(stream);
        struct forecast expected = pupil_learn(other, example);
        assert_agree(kind, stream, pupil_learn(pupil, example), expected);
    }
}

static void check_from_the_start(const struct kind *kind, struct stream *stream)
{
    enum { STEPS = 40 };
    for (size_t target = 0; target < portable_target(); target++) {
        struct stream copy = *stream;
        struct pupil portable = kind_pupil(kind, stream, STEPS, portable_target());
        struct pupil pupil = kind_pupil(kind, stream, STEPS, target);
        learn_side_by_side(kind, &copy, pupil, portable, STEPS);
        pupil_free(pupil);
        pupil_free(portable);
    }
}

TEST(each_target_learns_as_the_portable_one_does)
{
    static const uint32_t widths[] = {1, 3, 8, 17, 67};
    if (target_count() == 1)
        skip();
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        kinds_each(widths[i], check_from_the_start);
}

/* The budget is by then full, and spans more than one block of centres. */
static void check_moving(const struct kind *kind, struct stream *stream)
{
    for (size_t from = 0; from < target_count(); from++) {
        struct pupil pupil = kind_pupil(kind, stream, 70, from);
        for (int step = 0; step < 150; step++)
            pupil_learn(pupil, stream_next(stream));
        struct buffer checkpoint = pupil_save(pupil);
        struct pupil moved = pupil_copy(pupil, (from + 1) % target_count());
        assert_that(pupil_saves_as(moved, &checkpoint));
        learn_side_by_side(kind, stream, moved, pupil, 5);
        buffer_free(&checkpoint);
        pupil_free(moved);
        pupil_free(pupil);
    }
}

TEST(a_checkpoint_goes_on_under_another_target)
{
    kinds_each(5, check_moving);
    kinds_each(19, check_moving);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_target_learns_as_the_portable_one_does),
        cmocka_unit_test(a_checkpoint_goes_on_under_another_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
