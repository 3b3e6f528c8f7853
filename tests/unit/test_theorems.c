/* What learning theory proves about the recurrences, as seeded experiments. */
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/reference.h"

#include <stdlib.h>

#define TEXTBOOK "scale=false bias=false"

enum { WIDTH = 4, OCTAVES = 4, FIRST_OCTAVE = 1024, SAMPLES_BETWEEN_LOOKS = 32 };

static const double planted[WIDTH] = {1, -2, 0.5, 0};

static double squared_distance(struct pupil pupil, const double *weights, uint32_t width)
{
    double sum = 0;
    for (uint32_t i = 0; i < width; i++)
        sum += pow(pupil_weight(pupil, 0, i) - weights[i], 2);
    return sum;
}

/* The features and the noise are bounded, and have variance 1. */
static void teach_noisy_rows(struct pupil pupil, struct chance *chance, uint32_t count)
{
    for (uint32_t row = 0; row < count; row++) {
        double x[WIDTH], y = chance_uniform(chance, -sqrt(3), sqrt(3));
        for (uint32_t i = 0; i < WIDTH; i++) {
            x[i] = chance_uniform(chance, -sqrt(3), sqrt(3));
            y += planted[i] * x[i];
        }
        pupil_learn(pupil, example_dense(WIDTH, x, y));
    }
}

/* The mean of |w - w*|^2 over runs, and over the samples from T to 2T, as T doubles. */
static void measure_octaves(double step, double decay, uint32_t runs, double errors[OCTAVES])
{
    struct chance chance = chance_seeded(9);
    memset(errors, 0, OCTAVES * sizeof *errors);
    for (uint32_t run = 0; run < runs; run++) {
        struct pupil pupil = pupil_new(
            BEST_TARGET, "task=regress kernel=linear step=%g step_decay=%g " TEXTBOOK, step, decay);
        teach_noisy_rows(pupil, &chance, FIRST_OCTAVE);
        for (uint32_t octave = 0; octave < OCTAVES; octave++) {
            uint32_t looks = (FIRST_OCTAVE / SAMPLES_BETWEEN_LOOKS) << octave;
            for (uint32_t look = 0; look < looks; look++) {
                teach_noisy_rows(pupil, &chance, SAMPLES_BETWEEN_LOOKS);
                errors[octave] += squared_distance(pupil, planted, WIDTH) / (looks * runs);
            }
        }
        pupil_free(pupil);
    }
}

/* By least squares. */
static double log_log_slope(const double errors[OCTAVES])
{
    double covariance = 0, variance = 0;
    for (uint32_t octave = 0; octave < OCTAVES; octave++) {
        double centred = octave - (OCTAVES - 1) / 2.0;
        covariance += centred * log2(errors[octave]);
        variance += centred * centred;
    }
    return covariance / variance;
}

/* Lin and Zhou (2015): under noise, steps that fall as k^-theta, for theta between 0 and 1, make
 * the expected squared distance from the best weights fall as T^-theta. */
TEST(squared_error_falls_as_fast_as_the_steps)
{
    static const double thetas[] = {0.35, 0.5, 0.7};
    for (size_t i = 0; i < COUNT_OF(thetas); i++) {
        double errors[OCTAVES];
        measure_octaves(thetas[i], thetas[i], 64, errors);
        assert_near(log_log_slope(errors), -thetas[i], 0.08);
    }
}

/* The converse: under noise, steps that do not vanish never converge. Here the error settles where
 * a step adds as much as it removes, at step * width / (2 - step * E[x_1^2 |x|^2]). */
TEST(a_constant_step_stalls_at_a_level_that_it_sets)
{
    static const double steps[] = {0.01, 0.04, 0.16};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        double errors[OCTAVES], level = steps[i] * WIDTH / (2 - steps[i] * (WIDTH + 0.8));
        measure_octaves(steps[i], 0, 24, errors);
        assert_near(log_log_slope(errors), 0, 0.08);
        assert_near(errors[OCTAVES - 1] / level, 1, 0.1);
    }
}

/* Rows are (a, 2a, b, 3b), so the data fix only w0 + 2 w1 = 7 and w2 + 3 w3 = -4.2. */
static struct pupil bregman_on_collinear_rows(double threshold)
{
    struct chance chance = chance_seeded(10);
    struct pupil pupil = pupil_new(
        BEST_TARGET, "task=regress rule=bregman threshold=%g step=0.3 step_decay=0.6 " TEXTBOOK,
        threshold);
    for (int row = 0; row < 100000; row++) {
        double a = chance_uniform(&chance, -1, 1), b = chance_uniform(&chance, -1, 1);
        double y = 7 * a - 4.2 * b + 0.5 * chance_normal(&chance);
        pupil_learn(pupil, example_dense(WIDTH, (double[]){a, 2 * a, b, 3 * b}, y));
    }
    return pupil;
}

/* Lei and Zhou (2017): with steps that vanish but sum to infinity, online linearized Bregman tends
 * to the least-squares solution with the least threshold |w|_1 + |w|^2 / 2.
 *
 * That one is soft(v) for a v in the span of the rows: here v = (2, 4, -0.8, -2.4). */
TEST(bregman_tends_to_the_sparser_least_squares_solution)
{
    static const double sparser[] = {1, 3, 0, -1.4}, shortest[] = {1.4, 2.8, -0.42, -1.26};
    struct pupil pupil = bregman_on_collinear_rows(1);
    assert_at_most(sqrt(squared_distance(pupil, sparser, WIDTH)), 0.05);
    assert_exactly(pupil_weight(pupil, 0, 2), 0);
    pupil_free(pupil);

    pupil = bregman_on_collinear_rows(0);
    assert_at_most(sqrt(squared_distance(pupil, shortest, WIDTH)), 0.05);
    pupil_free(pupil);
}

/* Ying and Zhou (2006): kernel SGD on the hinge loss, with penalties that fall as k^-1/4 and steps
 * as k^-(1/2 + beta/12) from at most 1 / (2 max K + penalty), approaches the Bayes classifier's
 * error. Here beta is 1. */
static const char hinge_schedules[] =
    "task=classify loss=hinge kernel=gaussian width=0.15 budget=4096 penalty=0.1 "
    "penalty_decay=0.25 step=0.47 step_decay=0.58333 " TEXTBOOK;

#define LABEL_NOISE 0.15

static double bayes_class(double x)
{
    return sin(2 * M_PI * x) > 0;
}

/* The first is of class 0, as the reference needs. */
static struct example striped_example(struct chance *chance, uint32_t number, double *x)
{
    *x = chance_uniform(chance, -1, 1);
    bool flipped = chance_uniform(chance, 0, 1) < LABEL_NOISE;
    return example_dense(1, x, number == 0 ? 0 : fabs(bayes_class(*x) - flipped));
}

static double excess_error(struct pupil pupil)
{
    enum { POINTS = 400 };
    double wrong = 0;
    for (int i = 0; i < POINTS; i++) {
        double x = (2 * i + 1.0) / POINTS - 1;
        wrong += pupil_predict(pupil, example_dense(1, &x, 0)).value != bayes_class(x);
    }
    return (1 - 2 * LABEL_NOISE) * wrong / POINTS;
}

TEST(the_hinge_schedules_follow_their_recurrence)
{
    struct chance chance = chance_seeded(6);
    struct reference *reference = reference_new(hinge_schedules);
    struct pupil pupil = pupil_new(BEST_TARGET, "%s", hinge_schedules);
    for (uint32_t number = 0; number < REFERENCE_CENTRES; number++) {
        double x;
        struct example example = striped_example(&chance, number, &x);
        reference_compare(reference, pupil, example);
        reference_learn(reference, example);
        pupil_learn(pupil, example);
    }
    pupil_free(pupil);
    free(reference);
}

TEST(the_hinge_schedules_approach_the_bayes_error)
{
    enum { RUNS = 16, STAGES = 3 };
    static const uint32_t ends[STAGES] = {16, 256, 4096};
    struct chance chance = chance_seeded(6);
    double excess[STAGES] = {0}, x;
    for (int run = 0; run < RUNS; run++) {
        struct pupil pupil = pupil_new(BEST_TARGET, "%s", hinge_schedules);
        for (uint32_t stage = 0, number = 0; stage < STAGES; stage++) {
            while (number < ends[stage])
                pupil_learn(pupil, striped_example(&chance, number++, &x));
            excess[stage] += excess_error(pupil) / RUNS;
        }
        pupil_free(pupil);
    }
    assert_at_most(excess[1], 0.7 * excess[0]);
    assert_at_most(excess[2], 0.7 * excess[1]);
    assert_at_most(excess[2], 0.03);
}

/* Rows of length 1 have y = x_0, and as many of length 3 have y = 3 x_0. Least squares gives
 * w_0 = (1 + 9 * 3) / (1 + 9) = 2.8, and weighting by 1 / |x|^2 gives (1 + 3) / 2 = 2. */
static double kaczmarz_limit(const char *options)
{
    enum { ROWS = 60000, SETTLED = ROWS / 2 };
    struct chance chance = chance_seeded(11);
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress rule=kaczmarz %s", options);
    double sum = 0;
    for (int row = 0; row < ROWS; row++) {
        double length = chance_below(&chance, 2) ? 1 : 3;
        double angle = chance_uniform(&chance, 0, 2 * M_PI);
        double x[] = {length * cos(angle), length * sin(angle)};
        pupil_learn(pupil, example_dense(2, x, length * x[0] + 0.3 * chance_normal(&chance)));
        sum += row >= SETTLED ? pupil_weight(pupil, 0, 0) : 0;
    }
    pupil_free(pupil);
    return sum / (ROWS - SETTLED);
}

/* Kaczmarz's step is SGD's on the squared error divided by |x|^2, so that is what it minimises. */
TEST(textbook_kaczmarz_tends_to_the_fit_that_favours_short_rows)
{
    double limit = kaczmarz_limit("step=1 step_decay=0.6 " TEXTBOOK);
    assert_near(limit, 2, 0.05);
}

TEST(default_kaczmarz_tends_to_least_squares)
{
    static const char *const forms[] = {"", TEXTBOOK, "replay=2"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        double limit = kaczmarz_limit(forms[i]);
        assert_near(limit, 2.8, 0.15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squared_error_falls_as_fast_as_the_steps),
        cmocka_unit_test(a_constant_step_stalls_at_a_level_that_it_sets),
        cmocka_unit_test(bregman_tends_to_the_sparser_least_squares_solution),
        cmocka_unit_test(the_hinge_schedules_follow_their_recurrence),
        cmocka_unit_test(the_hinge_schedules_approach_the_bayes_error),
        cmocka_unit_test(textbook_kaczmarz_tends_to_the_fit_that_favours_short_rows),
        cmocka_unit_test(default_kaczmarz_tends_to_least_squares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
