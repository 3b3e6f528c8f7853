/* The self-tuning forms, on raw data. The margins ask for learning, not for one tuning of it. */
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/pupil.h"

enum { WIDTH = 8, REGRESS = 0 };

static const char *const rules[] = {"kernel=learnt",          "kernel=linear", "rule=kaczmarz",
                                    "rule=kaczmarz replay=4", "rule=bregman",  "kernel=gaussian"};

/* The label depends on standard normal causes; a model sees them only in these units. */
static const double units[WIDTH] = {1e-3, 1e6, 1, 40, 1e4, 0.02, 1e3, 5};
static const double offsets[WIDTH] = {0.5, -3e6, 1013, 0, 1e7, 0, -200, 20};

#define LABEL_OFFSET 5e4
#define LABEL_UNIT 300.0

struct problem {
    struct chance chance;
    double (*signal)(const double *causes);
    double noise;
    uint32_t classes;
    double x[WIDTH];
};

static double plane(const double *causes)
{
    return 0.7 * causes[0] - 0.5 * causes[1] + 0.4 * causes[2] + 0.3 * causes[4];
}

/* Uncorrelated with every cause, and six of them are useless. */
static double saddle(const double *causes)
{
    return causes[0] * causes[1];
}

static double reversed_plane(const double *causes)
{
    return -plane(causes);
}

static struct problem problem_of(double (*signal)(const double *), uint32_t classes)
{
    return (struct problem){
        .chance = chance_seeded(classes), .signal = signal, .noise = 0.1, .classes = classes};
}

static struct example draw(struct problem *problem)
{
    double causes[WIDTH];
    chance_normals(&problem->chance, WIDTH, causes);
    for (int i = 0; i < WIDTH; i++)
        problem->x[i] = offsets[i] + units[i] * causes[i];
    double signal = problem->signal(causes) + problem->noise * chance_normal(&problem->chance);
    if (problem->classes == REGRESS)
        return example_dense(WIDTH, problem->x, LABEL_OFFSET + LABEL_UNIT * signal);
    /* Halves or quadrants: equally likely, and linearly separable but for the noise. */
    return example_dense(WIDTH, problem->x,
                         (signal > 0) + (problem->classes == 4 && causes[3] > 0 ? 2 : 0));
}

static void teach(struct pupil pupil, struct problem *problem, int rows)
{
    for (int row = 0; row < rows; row++)
        pupil_learn(pupil, draw(problem));
}

/* The RMSE or the error rate over the next rows, as a share of the best constant's. */
static double relative_error(struct pupil pupil, struct problem *problem)
{
    double loss = 0, baseline = 0;
    for (int row = 0; row < 1000; row++) {
        struct example example = draw(problem);
        double miss = pupil_learn(pupil, example).value - example.label;
        loss += problem->classes ? miss != 0 : miss * miss;
        baseline +=
            problem->classes ? 1 - 1.0 / problem->classes : pow(example.label - LABEL_OFFSET, 2);
    }
    return problem->classes ? loss / baseline : sqrt(loss / baseline);
}

static double error_after(int rows, struct problem problem, const char *rule, const char *loss)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=%s %s %s",
                                   problem.classes ? "classify" : "regress", rule, loss);
    teach(pupil, &problem, rows);
    double error = relative_error(pupil, &problem);
    pupil_free(pupil);
    return error;
}

static void check_learns(const char *rule, const char *loss, uint32_t classes)
{
    assert_at_most(error_after(3000, problem_of(plane, classes), rule, loss), 0.5);
}

static void check_learns_each_task(const char *rule)
{
    for (uint32_t classes = REGRESS; classes <= 4; classes += 2)
        check_learns(rule, "", classes);
}

TEST(every_rule_halves_the_baseline_error)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        check_learns_each_task(rules[i]);
}

TEST(every_named_kernel_halves_the_baseline_error)
{
    static const char *const kernels[] = {"kernel=laplace",     "kernel=polynomial",
                                          "kernel=exponential", "kernel=spline",
                                          "kernel=additive",    "kernel=gaussian+linear"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        check_learns_each_task(kernels[i]);
}

TEST(every_loss_halves_the_baseline_error)
{
    static const char *const for_numbers[] = {"loss=huber", "loss=quantile", "loss=epsilon"};
    static const char *const for_classes[] = {"loss=hinge", "loss=exponential", "loss=squared"};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        for (size_t j = 0; j < COUNT_OF(for_numbers) && !strstr(rules[i], "kaczmarz"); j++) {
            check_learns(rules[i], for_numbers[j], REGRESS);
            check_learns(rules[i], for_classes[j], 2);
            check_learns(rules[i], for_classes[j], 4);
        }
    }
}

TEST(linear_weights_come_back_in_the_callers_units)
{
    static const char *const linear[] = {"kernel=linear", "rule=kaczmarz", "rule=bregman"};
    for (size_t i = 0; i < COUNT_OF(linear); i++) {
        struct problem problem = problem_of(plane, REGRESS);
        struct pupil pupil = pupil_new(BEST_TARGET, "task=regress %s", linear[i]);
        teach(pupil, &problem, 5000);
        struct example probe = draw(&problem);
        double by_hand = pupil_bias(pupil, 0);
        for (uint32_t feature = 0; feature < WIDTH; feature++) {
            double cause[WIDTH] = {0}, weight = pupil_weight(pupil, 0, feature);
            cause[feature] = 1;
            assert_near(weight * units[feature] / LABEL_UNIT, plane(cause), 0.1);
            by_hand += weight * probe.values[feature];
        }
        assert_close(pupil_predict(pupil, probe).value, by_hand, 1e-9);
        pupil_free(pupil);
    }
}

static double coverage(const char *rule, double quantile)
{
    enum { ROWS = 4000 };
    struct problem problem = problem_of(plane, REGRESS);
    struct pupil pupil =
        pupil_new(BEST_TARGET, "task=regress loss=quantile quantiles=%g %s", quantile, rule);
    problem.noise = 0.5;
    teach(pupil, &problem, ROWS);
    double covered = 0;
    for (int row = 0; row < ROWS; row++) {
        struct example example = draw(&problem);
        covered += example.label <= pupil_learn(pupil, example).value;
    }
    pupil_free(pupil);
    return covered / ROWS;
}

TEST(the_quantile_loss_covers_its_quantile)
{
    static const double quantiles[] = {0.1, 0.5, 0.9};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        for (size_t j = 0; j < COUNT_OF(quantiles) && !strstr(rules[i], "kaczmarz"); j++) {
            double covered = coverage(rules[i], quantiles[j]);
            assert_near(covered, quantiles[j], 0.04);
        }
    }
}

TEST(a_kernel_keeps_to_its_budget_and_goes_on_learning)
{
    static const char *const kernels[] = {"kernel=learnt", "kernel=gaussian",
                                          "kernel=gaussian step=0.3"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct problem problem = problem_of(plane, REGRESS);
        struct pupil pupil = pupil_new(BEST_TARGET, "task=regress budget=128 %s", kernels[i]);
        teach(pupil, &problem, 1000);
        size_t size_when_full = pupil_saved_size(pupil);
        problem.signal = reversed_plane;
        teach(pupil, &problem, 5000);
        assert_at_most(relative_error(pupil, &problem), 0.6);
        assert_at_most((double)pupil_saved_size(pupil), 1.05 * (double)size_when_full);
        pupil_free(pupil);
    }
}

TEST(the_learnt_kernel_finds_a_curve_among_useless_features)
{
    for (uint32_t classes = REGRESS; classes <= 2; classes += 2) {
        assert_at_least(error_after(5000, problem_of(saddle, classes), "kernel=linear", ""), 0.85);
        assert_at_most(error_after(5000, problem_of(saddle, classes), "", ""), 0.5);
    }
}

/* How much of the way to a surprising label the prediction moves on learning it. */
static double share_of_the_way(const char *rule, double weight)
{
    struct problem problem = problem_of(plane, REGRESS);
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress %s", rule);
    teach(pupil, &problem, 1000);
    struct example example = draw(&problem);
    double before = pupil_predict(pupil, example).value;
    example.label = before + LABEL_UNIT;
    example.weight = weight;
    pupil_learn(pupil, example);
    double after = pupil_predict(pupil, example).value;
    pupil_free(pupil);
    return (after - before) / LABEL_UNIT;
}

TEST(a_huge_weight_reaches_the_label_and_does_not_overshoot)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (strstr(rules[i], "replay")) /* the rows redrawn next pull it back */
            continue;
        /* A kernel model's trend takes a small step beside the new centre's. */
        assert_between(share_of_the_way(rules[i], 1e12), 0.3, 1.1);
    }
}

TEST(a_sample_of_weight_zero_teaches_nothing)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct problem problem = problem_of(plane, REGRESS), other = problem_of(saddle, 2);
        struct pupil plain = pupil_new(BEST_TARGET, "task=regress %s", rules[i]);
        struct pupil pestered = pupil_copy(plain, BEST_TARGET);
        for (int row = 0; row < 300; row++) {
            struct example example = draw(&problem), weightless = draw(&other);
            weightless.weight = 0;
            pupil_learn(pestered, weightless);
            double expected = pupil_learn(plain, example).value;
            assert_exactly(pupil_learn(pestered, example).value, expected);
        }
        pupil_free(plain);
        pupil_free(pestered);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_halves_the_baseline_error),
        cmocka_unit_test(every_named_kernel_halves_the_baseline_error),
        cmocka_unit_test(every_loss_halves_the_baseline_error),
        cmocka_unit_test(linear_weights_come_back_in_the_callers_units),
        cmocka_unit_test(the_quantile_loss_covers_its_quantile),
        cmocka_unit_test(a_kernel_keeps_to_its_budget_and_goes_on_learning),
        cmocka_unit_test(the_learnt_kernel_finds_a_curve_among_useless_features),
        cmocka_unit_test(a_huge_weight_reaches_the_label_and_does_not_overshoot),
        cmocka_unit_test(a_sample_of_weight_zero_teaches_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
