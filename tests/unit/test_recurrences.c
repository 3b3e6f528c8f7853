/* With a step given and no scaling, each rule is its textbook recurrence, on every target. */
#include "tests/unit/support/check.h"
#include "tests/unit/support/reference.h"
#include "tests/unit/support/stream.h"

#include <stdio.h>
#include <stdlib.h>

enum { REGRESS = 0, BINARY = 2, MULTICLASS = 4, STEPS = 40, MOST_TARGETS = 4 };

/* Below, at and just past a vector of doubles or floats, and many vectors. */
static const uint32_t widths[] = {1, 7, 8, 17, 100};

static void follow_stream(const char *rule, struct stream stream, uint32_t steps)
{
    char options[256];
    snprintf(options, sizeof options, "task=%s scale=false sparse=%s %s", stream_task(&stream),
             stream.layout == LAYOUT_SHUFFLED ? "true" : "false", rule);
    struct reference *reference = reference_new(options);
    struct pupil pupils[MOST_TARGETS];
    size_t targets = target_count();
    for (size_t target = 0; target < targets; target++)
        pupils[target] = pupil_new(target, "%s", options);
    for (uint32_t step = 0; step <= steps; step++) {
        struct example example = stream_next(&stream);
        for (size_t target = 0; target < targets; target++) {
            /* An error lasts, so looking now and then is enough. */
            if (step % 8 == 0 || step == steps) {
                check_case("%s, %u classes, width %u, layout %d, target %zu, after %u", options,
                           stream.classes, stream.width, stream.layout, target, step);
                reference_compare(reference, pupils[target], example);
            }
            pupil_learn(pupils[target], example);
        }
        reference_learn(reference, example);
    }
    for (size_t target = 0; target < targets; target++)
        pupil_free(pupils[target]);
    free(reference);
}

static void follow_shapes(const char *rule, struct stream stream, uint32_t steps)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        for (stream.layout = 0; stream.layout < LAYOUTS; stream.layout++) {
            stream.chance = chance_seeded(i * LAYOUTS + stream.layout);
            stream.width = widths[i];
            follow_stream(rule, stream, steps);
        }
    }
}

static void follow(const char *rule, uint32_t classes)
{
    follow_shapes(rule, (struct stream){.classes = classes}, STEPS);
}

static void follow_tasks(const char *rule, bool weighted)
{
    for (uint32_t classes = REGRESS; classes <= MULTICLASS; classes += 2)
        follow_shapes(rule, (struct stream){.classes = classes, .weighted = weighted}, STEPS);
}

TEST(linear_sgd)
{
    follow_tasks("kernel=linear bias=false step=0.3", false);
    follow_tasks("kernel=linear bias=false step=0.5 step_decay=0.6", false);
    follow_tasks("kernel=linear bias=false step=0.3 penalty=0.2", false);
    follow_tasks("kernel=linear bias=false step=0.5 step_decay=0.5 penalty=1 penalty_decay=0.25",
                 false);
}

TEST(a_penalty_can_erase_or_reverse_the_past)
{
    follow_tasks("kernel=linear bias=false step=0.5 penalty=2", false);
    follow_tasks("kernel=linear bias=false step=0.5 step_decay=1 penalty=2", false);
    follow_tasks("kernel=linear bias=false step=0.125 penalty=12", false);
    follow_tasks("kernel=gaussian bias=false step=0.5 penalty=2", false);
    follow_tasks("kernel=gaussian bias=false step=0.5 step_decay=1 penalty=2", false);
}

TEST(a_penalty_outlasts_the_range_of_a_double)
{
    /* The decays multiply to 10^-400. */
    follow_shapes("kernel=linear bias=false step=0.3 penalty=3", (struct stream){0}, 400);
}

TEST(kaczmarz)
{
    follow_tasks("rule=kaczmarz bias=false step=1", false);
    follow_tasks("rule=kaczmarz bias=false step=0.4", false);
    follow_tasks("rule=kaczmarz bias=false step=1.5 step_decay=0.5", false);
}

TEST(bregman)
{
    follow_tasks("rule=bregman bias=false step=0.5", false);
    follow_tasks("rule=bregman bias=false step=0.3 threshold=0", false);
    follow_tasks("rule=bregman bias=false step=0.6 step_decay=0.4 threshold=0.05", false);
}

static void follow_loss(const char *loss, uint32_t classes)
{
    static const char *const rules[] = {"kernel=linear", "rule=bregman threshold=0.05",
                                        "kernel=gaussian"};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        char rule[128];
        /* Sums of decaying steps do not land on a kink, where rounding would decide the slope. */
        snprintf(rule, sizeof rule, "%s bias=false step=0.1 step_decay=0.1 loss=%s", rules[i],
                 loss);
        follow(rule, classes);
    }
}

TEST(regression_losses)
{
    static const char *const losses[] = {"huber",    "huber delta=0.2",
                                         "epsilon",  "epsilon epsilon=0.3",
                                         "quantile", "quantile quantiles=0.8"};
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        follow_loss(losses[i], REGRESS);
}

TEST(classification_losses)
{
    static const char *const losses[] = {"logistic", "hinge", "exponential", "squared"};
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        follow_loss(losses[i], BINARY);
        follow_loss(losses[i], MULTICLASS);
    }
}

TEST(named_kernels_and_their_sums)
{
    static const char *const rules[] = {
        "bias=false step=0.5 kernel=gaussian width=0.7 penalty=0.1 penalty_decay=0.5",
        "bias=false step=0.5 kernel=laplace width=1.5 step_decay=0.3",
        "bias=false step=0.05 kernel=polynomial",
        "bias=false step=0.03 kernel=polynomial degree=3 offset=0.5",
        "bias=false step=0.1 kernel=exponential width=1.3",
        "bias=false step=0.1 kernel=spline width=1.2",
        "bias=false step=0.01 kernel=additive width=0.2",
        "bias=false step=0.04 kernel=linear+gaussian+polynomial width=0.8",
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        follow_tasks(rules[i], false);
}

TEST(the_recurrence_holds_up_to_the_last_centre_of_the_budget)
{
    follow_shapes("kernel=gaussian bias=false step=0.5 budget=2", (struct stream){0}, 2);
    follow_shapes("kernel=gaussian bias=false step=0.5 budget=130", (struct stream){0}, 130);
}

TEST(a_bias_is_neither_penalised_nor_thresholded)
{
    follow_tasks("kernel=linear step=0.2 penalty=0.5", false);
    follow_tasks("kernel=gaussian step=0.2 penalty=0.5", false);
    follow_tasks("rule=kaczmarz step=1", false);
    follow_tasks("rule=bregman step=0.2 threshold=0.1", false);
}

TEST(a_weight_multiplies_the_step)
{
    follow_tasks("kernel=linear step=0.2 step_decay=0.3", true);
    follow_tasks("kernel=gaussian step=0.2 step_decay=0.3", true);
    follow_tasks("rule=kaczmarz step=0.5", true);
    follow_tasks("rule=bregman step=0.2 threshold=0.1", true);
}

TEST(a_weight_leaves_the_penalty_alone)
{
    follow_tasks("kernel=linear bias=false step=0.2 penalty=0.5", true);
    follow_tasks("kernel=gaussian bias=false step=0.2 penalty=0.5", true);
}

TEST(a_weight_takes_kaczmarz_no_farther_than_the_projection)
{
    follow_tasks("rule=kaczmarz bias=false step=0.9", true);
}

/* Teaches until a sample is refused; returns whether that sample left the model as it was. */
static bool diverge(struct pupil pupil, struct stream *stream)
{
    struct error error = {0};
    bool learnt = true, unchanged = false;
    for (int step = 0; step < 2000 && learnt; step++) {
        struct buffer before = pupil_save(pupil);
        learnt = pupil_try_learn(pupil, stream_next(stream), &error);
        unchanged = pupil_saves_as(pupil, &before);
        buffer_free(&before);
    }
    assert_that(!learnt && error.code == ERROR_DIVERGED);
    return unchanged;
}

static void check_divergence(size_t target, const char *rule)
{
    static const double ones[] = {1, 1, 1};
    struct stream stream = {.chance = chance_seeded(1), .width = COUNT_OF(ones)};
    struct pupil pupil = pupil_new(target, "task=regress scale=false %s", rule);
    struct error error;
    assert_that(diverge(pupil, &stream));
    for (int step = 0; step < 200; step++)
        assert_that(pupil_try_learn(pupil, stream_next(&stream), &error) ||
                    error.code == ERROR_DIVERGED);
    /* Every weight and every centre has a part in this prediction. */
    assert_that(isfinite(pupil_predict(pupil, example_dense(stream.width, ones, 0)).value));
    pupil_free(pupil);
}

TEST(divergence_is_named_and_leaves_a_finite_model)
{
    static const char *const rules[] = {
        "kernel=linear step=10",      "rule=kaczmarz step=5",    "rule=kaczmarz step=5 replay=4",
        "rule=bregman step=10",       "kernel=gaussian step=10", "kernel=polynomial step=10",
        "kernel=exponential step=10", "kernel=learnt step=10",
    };
    for (size_t target = 0; target < target_count(); target++)
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            check_divergence(target, rules[i]);
}

TEST(a_diverging_sample_leaves_no_mark_on_scales_or_features)
{
    static const char *const rules[] = {"kernel=linear step=10", "kernel=gaussian step=10",
                                        "kernel=linear step=1 penalty=5 scale=false"};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct stream stream = {.chance = chance_seeded(2), .width = 3};
        struct pupil pupil = pupil_new(BEST_TARGET, "task=regress %s", rules[i]);
        bool unchanged = diverge(pupil, &stream);
        pupil_free(pupil);
        assert_that(unchanged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_sgd),
        cmocka_unit_test(a_penalty_can_erase_or_reverse_the_past),
        cmocka_unit_test(a_penalty_outlasts_the_range_of_a_double),
        cmocka_unit_test(kaczmarz),
        cmocka_unit_test(bregman),
        cmocka_unit_test(regression_losses),
        cmocka_unit_test(classification_losses),
        cmocka_unit_test(named_kernels_and_their_sums),
        cmocka_unit_test(the_recurrence_holds_up_to_the_last_centre_of_the_budget),
        cmocka_unit_test(a_bias_is_neither_penalised_nor_thresholded),
        cmocka_unit_test(a_weight_multiplies_the_step),
        cmocka_unit_test(a_weight_leaves_the_penalty_alone),
        cmocka_unit_test(a_weight_takes_kaczmarz_no_farther_than_the_projection),
        cmocka_unit_test(divergence_is_named_and_leaves_a_finite_model),
        cmocka_unit_test(a_diverging_sample_leaves_no_mark_on_scales_or_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
