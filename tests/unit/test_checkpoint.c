/* A checkpoint holds all of a model, and the workspace none of it. */
#include "tests/unit/support/check.h"
#include "tests/unit/support/kinds.h"

#include <stdlib.h>

enum { STEPS = 160, BUDGET = 70 };

static void assert_same_state(struct pupil pupil, struct pupil other)
{
    struct buffer checkpoint = pupil_save(other);
    bool same_checkpoint = pupil_saves_as(pupil, &checkpoint);
    buffer_free(&checkpoint);
    assert_that(same_checkpoint);
}

static void assert_same_bits(struct forecast forecast, struct forecast expected)
{
    assert_exactly(forecast.value, expected.value);
    for (int label = 0; label < MOST_CLASSES; label++)
        assert_exactly(forecast.probabilities[label], expected.probabilities[label]);
}

/* Two models, wider than any under test and with more centres and classes, whose work is left in
 * the workspace that they share with it. */
static struct {
    struct pupil kernel, linear;
    struct stream stream;
} neighbours;

static void let_neighbours_work(void)
{
    pupil_learn(neighbours.kernel, stream_next(&neighbours.stream));
    pupil_learn(neighbours.linear, stream_next(&neighbours.stream));
}

static int start_neighbours(void **state)
{
    (void)state;
    neighbours.kernel = pupil_new(BEST_TARGET, "task=classify budget=140");
    neighbours.linear = pupil_new(BEST_TARGET, "task=classify rule=bregman");
    neighbours.stream = (struct stream){.chance = chance_seeded(1),
                                        .width = 40,
                                        .classes = MOST_CLASSES,
                                        .layout = LAYOUT_SHUFFLED,
                                        .raw = true};
    for (int step = 0; step < 200; step++)
        let_neighbours_work();
    return 0;
}

static int stop_neighbours(void **state)
{
    (void)state;
    pupil_free(neighbours.kernel);
    pupil_free(neighbours.linear);
    return 0;
}

/* The unbroken run goes first and alone. The other is restored before one sample in `odds`. */
static void check_restarts(const struct kind *kind, struct stream *stream, uint32_t odds)
{
    struct forecast expected[STEPS];
    struct stream again = *stream;
    struct chance chance = chance_seeded(stream->chance.state);
    struct pupil unbroken = kind_pupil(kind, stream, BUDGET, BEST_TARGET);
    struct pupil pupil = kind_pupil(kind, stream, BUDGET, BEST_TARGET);
    for (int step = 0; step < STEPS; step++)
        expected[step] = pupil_learn(unbroken, stream_next(stream));
    for (int step = 0; step < STEPS; step++) {
        if (chance_below(&chance, odds) == 0) {
            struct pupil restored = pupil_copy(pupil, BEST_TARGET);
            pupil_free(pupil);
            pupil = restored;
            let_neighbours_work();
        }
        assert_same_bits(pupil_learn(pupil, stream_next(&again)), expected[step]);
    }
    assert_same_state(pupil, unbroken);
    pupil_free(pupil);
    pupil_free(unbroken);
}

static void check_rare_restarts(const struct kind *kind, struct stream *stream)
{
    check_restarts(kind, stream, 30);
}

static void check_constant_restarts(const struct kind *kind, struct stream *stream)
{
    check_restarts(kind, stream, 1);
}

TEST(restarts_at_random_points_change_no_bit)
{
    kinds_each(1, check_rare_restarts);
    kinds_each(16, check_rare_restarts);
    kinds_each(21, check_rare_restarts);
}

TEST(a_restart_after_every_sample_changes_no_bit)
{
    kinds_each(9, check_constant_restarts);
}

/* The learnt kernel gives only so many features a dimension. */
TEST(restarts_change_no_bit_when_features_outnumber_dimensions)
{
    const struct kind learnt = {"kernel=learnt", IN_ROUGH_FLOATS, true};
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        struct stream stream = {
            .chance = chance_seeded(2), .width = WIDEST_STREAM, .layout = layout, .raw = true};
        check_restarts(&learnt, &stream, 10);
    }
}

/* Padding that is merely multiplied by zero would pass the tests above. */
static void check_spoilt_workspace(const struct kind *kind, struct stream *stream)
{
    for (size_t target = 0; target < target_count(); target++) {
        struct stream first = *stream, again = *stream;
        struct pupil clean = kind_pupil(kind, stream, 8, target);
        struct pupil pupil = kind_pupil(kind, stream, 8, target);
        for (int step = 0; step < 30; step++)
            pupil_learn(clean, stream_next(&first));
        for (int step = 0; step < 30; step++) {
            target_spoil(target);
            pupil_learn(pupil, stream_next(&again));
        }
        assert_same_state(pupil, clean);
        pupil_free(pupil);
        pupil_free(clean);
    }
}

TEST(nan_that_one_model_leaves_in_the_workspace_reaches_no_other)
{
    kinds_each(5, check_spoilt_workspace);
    kinds_each(19, check_spoilt_workspace);
}

/* The questions come from a wider stream, so they have features that the model does not know. */
static void check_predicting(const struct kind *kind, struct stream *stream)
{
    struct stream questions = *stream;
    struct pupil asked = kind_pupil(kind, stream, 16, BEST_TARGET);
    struct pupil left_alone = kind_pupil(kind, stream, 16, BEST_TARGET);
    questions.width += 4;
    for (int step = 0; step < 40; step++) {
        pupil_predict(asked, stream_next(&questions));
        assert_same_state(asked, left_alone);
        struct example example = stream_next(stream);
        struct forecast expected = pupil_predict(asked, example);
        assert_same_bits(pupil_learn(asked, example), expected);
        pupil_learn(left_alone, example);
    }
    pupil_free(asked);
    pupil_free(left_alone);
}

TEST(predicting_changes_nothing_and_agrees_with_learning)
{
    kinds_each(6, check_predicting);
}

/* The bytes get an allocation of their own, so that a sanitizer sees any read past them. */
static void assert_refused(const char *bytes, size_t size)
{
    char *exact = malloc(size + (size == 0));
    struct pupil pupil;
    struct error error;
    assert_non_null(exact);
    memcpy(exact, bytes, size);
    bool loaded = pupil_try_load(&pupil, BEST_TARGET, (struct text){exact, size}, &error);
    free(exact);
    assert_that(!loaded && error.code == ERROR_DAMAGED_MODEL);
}

static void check_wrong_lengths(const struct kind *kind, struct stream *stream)
{
    if (stream->layout != LAYOUT_SHUFFLED || stream->classes == 2) /* they store nothing more */
        return;
    struct pupil pupil = kind_pupil(kind, stream, 3, BEST_TARGET);
    for (int step = 0; step < 20; step++)
        pupil_learn(pupil, stream_next(stream));
    struct buffer checkpoint = pupil_save(pupil);
    for (size_t size = 0; size < checkpoint.size; size++)
        assert_refused(checkpoint.bytes, size);
    buffer_append(&checkpoint, "", 1);
    assert_refused(checkpoint.bytes, checkpoint.size);
    buffer_free(&checkpoint);
    pupil_free(pupil);
}

TEST(a_checkpoint_cut_short_or_extended_is_refused)
{
    kinds_each(2, check_wrong_lengths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restarts_at_random_points_change_no_bit),
        cmocka_unit_test(a_restart_after_every_sample_changes_no_bit),
        cmocka_unit_test(restarts_change_no_bit_when_features_outnumber_dimensions),
        cmocka_unit_test(nan_that_one_model_leaves_in_the_workspace_reaches_no_other),
        cmocka_unit_test(predicting_changes_nothing_and_agrees_with_learning),
        cmocka_unit_test(a_checkpoint_cut_short_or_extended_is_refused),
    };
    return cmocka_run_group_tests(tests, start_neighbours, stop_neighbours);
}
